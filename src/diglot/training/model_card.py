"""The model card of a bundle, which lists its files and credits its training data."""

import shutil
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from diglot.acoustic.bundle import (
    CLASSIFIER_FILENAME,
    FORMAT_VERSION,
    GMM_SVM_FILENAME,
    HEADS_FILENAME,
    MODEL_CARD_FILENAME,
    PERCEPTRON_FILENAME,
    get_ngram_filename,
)
from diglot.acoustic.speaker_head import SPEAKER_HEAD_FILENAME
from diglot.manifests.clip import Clip
from diglot.training.data.utterances import is_transcribed

FILE_DESCRIPTIONS = {  # the model, and its training data
    HEADS_FILENAME: (
        "Phone and language posteriors (Mandarin, English, silence) for each 20 ms",
        "Speech marked *all*",
    ),
    GMM_SVM_FILENAME: ("Zhang's GMM-SVM language scorer", "Speech marked *all*"),
    PERCEPTRON_FILENAME: ("Lim's perceptron: Mandarin, English or other", "Speech on open terms"),
    CLASSIFIER_FILENAME: ("The default language and dialect classifier", "All speech"),
    SPEAKER_HEAD_FILENAME: (
        "The `builtin` speaker embedding: an LDA projection of the first two layers",
        "Speech on open terms with speaker IDs",
    ),
    get_ngram_filename("*"): (
        "Trigram models of Mandarin words, English words, pinyin and code-switched text",
        "Text",
    ),
}
TEMPLATE = """\
# diglot Listener directory

Small models on the frozen int8 encoder of openai/whisper-small (MIT licence), written by
`diglot train` in format {version}. They label speech, and cannot reproduce it.

| File | Model | Training data |
|---|---|---|
{files}

The classifier has a prototype for each of: {languages}.
It scores Whisper's other languages with Whisper's language probabilities.
Speech marked *classifiers* trained only the language classifiers and the speaker head.
Frame labels and word boundaries are model-labelled.

## Speech

| Corpus | Languages | Clips | Licence | Used for |
|---|---|---|---|---|
{corpora}

{credits}"""


def write_model_card(
    path: Path, clips: Sequence[Clip], languages: Sequence[str], credits: str
) -> None:
    """Write a card that lists the files beside `path`, the corpora in `clips`, and `credits`."""
    groups = defaultdict(list)
    for clip in clips:
        groups[clip.corpus or "unnamed", clip.licence or "unstated", clip.terms].append(clip)
    corpus_rows = [
        _format_row(corpus, _list_languages(group), len(group), license_name, _describe_use(group))
        for (corpus, license_name, _), group in sorted(groups.items())
    ]
    file_rows = [
        _format_row(f"`{name}`", *cells)
        for name, cells in FILE_DESCRIPTIONS.items()
        if any(path.parent.glob(name))
    ]
    text = TEMPLATE.format(
        version=FORMAT_VERSION,
        files="\n".join(file_rows),
        languages=" ".join(languages),
        corpora="\n".join(corpus_rows),
        credits=credits,
    )
    path.write_text(text, "utf-8")


def copy_bundle(base_directory: Path, output_directory: Path, note: str) -> None:
    """Copy the files that `output_directory` lacks, and append `note` to its model card."""
    for path in base_directory.iterdir():
        if path.is_file() and not (output_directory / path.name).exists():
            shutil.copyfile(path, output_directory / path.name)
    with (output_directory / MODEL_CARD_FILENAME).open("a", encoding="utf-8") as card:
        card.write(f"\n{note}\n")


def _format_row(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def _list_languages(clips: Sequence[Clip]) -> str:
    return " ".join(sorted({language for clip in clips for language in clip.languages}))


def _describe_use(clips: Sequence[Clip]) -> str:
    if clips[0].terms != "open":
        return f"`{CLASSIFIER_FILENAME}` only"
    return "*all*" if any(map(is_transcribed, clips)) else "*classifiers*"
