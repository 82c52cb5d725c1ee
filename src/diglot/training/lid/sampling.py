"""Sampling of the training examples for language identification."""

from collections import defaultdict
from collections.abc import Sequence

from diglot.manifests.clip import Clip
from diglot.text.languages import CODE_SWITCH_LANGUAGES, MAIN_LANGUAGES, MIXED_LANGUAGE
from diglot.training.data.split import is_held_out_speaker
from diglot.training.lid.examples import LidExample, LidExampleBuilder

# Encoder inputs per language. Mandarin and the languages closest to it need the most.
COUNTS = {
    **dict.fromkeys(MAIN_LANGUAGES, 60),
    "zh": 190,
    "en": 140,
    MIXED_LANGUAGE: 36,
    "yue": 130,
    "nan": 190,
    "wuu": 100,
    "hak": 130,
}
DEFAULT_EXAMPLE_COUNT = 18


def draw_examples(clips: Sequence[Clip], build_examples: LidExampleBuilder) -> list[LidExample]:
    """Draw examples of each language, and of `MIXED_LANGUAGE`.

    Mandarin and English come from bilingual corpora and from the held-out speakers of the frame
    heads, since the C and H scores of the training speakers are biased.
    """
    clips_by_language = defaultdict(list)
    for clip in clips:
        if len(clip.languages) == 1:
            clips_by_language[clip.languages[0]].append(clip)
        elif set(clip.languages) == set(CODE_SWITCH_LANGUAGES):
            clips_by_language[MIXED_LANGUAGE].append(clip)
    bilingual_corpora = {clip.corpus for clip in clips if len(clip.languages) > 1}
    for code in CODE_SWITCH_LANGUAGES:
        clips_by_language[code] = [
            clip
            for clip in clips_by_language[code]
            if is_held_out_speaker(clip) or clip.corpus in bilingual_corpora
        ] or clips_by_language[code]
    return [
        example
        for code, language_clips in sorted(clips_by_language.items())
        for example in build_examples(code, language_clips, COUNTS.get(code, DEFAULT_EXAMPLE_COUNT))
    ]
