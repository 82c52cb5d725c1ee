"""Mandarin word segmentation and script conversion."""

import operator
import re
from functools import cache
from itertools import groupby

import opencc

from diglot.options import Script

# OpenCC configurations: (from simplified script, from either traditional variant).
_TAIWAN_CONFIGS, _HONG_KONG_CONFIGS = ("s2tw", ("hk2t", "t2tw")), ("s2hk", ("tw2t", "t2hk"))
# As words of their own, these are 發 and 後, whatever phrase OpenCC finds around them.
_ISOLATED_CHARACTERS = re.compile("(?=[发后])|(?<=[发后])")


def segment_words(text: str, *, guess_unknown: bool = True) -> list[str]:
    """Segment `text` into words, which concatenate to `text`.

    With `guess_unknown`, an HMM also groups characters into words that are not in the dictionary.
    """
    import rjieba  # builds its dictionary on import

    words: list[str] = rjieba.cut(text, guess_unknown)
    return words


def to_script(text: str, script: Script) -> str:
    """Convert `text`, which may mix both scripts, to `script`. The length is preserved."""
    if script == "simplified":
        return _convert_text(text, "t2s")
    simplified = simplify_transcript(text)
    config, variant_configs = _HONG_KONG_CONFIGS if script == "traditional-hk" else _TAIWAN_CONFIGS
    variant = text
    for variant_config in variant_configs:
        variant = _convert_text(variant, variant_config)
    converted = "".join(_convert_text(phrase, config) for phrase in _split_phrases(simplified))
    # A traditional character in `text` is already disambiguated, so only its variant may change.
    return "".join(
        (converted if character == simplified[index] else variant)[index]
        for index, character in enumerate(text)
    )


def simplify_transcript(text: str) -> str:
    """Convert `text` to simplified script, including Taiwan's 著 for 着 if it is traditional."""

    def count_changes(converted: str) -> int:
        return sum(map(operator.ne, text, converted, strict=True))

    simplified = _convert_text(text, "t2s")
    if simplified == text:  # the usual case, which avoids loading the large s2tw dictionary
        return text
    is_traditional = count_changes(simplified) > count_changes(_convert_text(text, "s2tw"))
    return _convert_text(text, "tw2s") if is_traditional else simplified


def _split_phrases(text: str) -> list[str]:
    """Split at word boundaries, except between single characters, which need their context.

    OpenCC matches phrases across words: it would find 被发 (loose hair) in 被发送 (was sent).
    """
    phrases: list[str] = []
    words = segment_words(text, guess_unknown=False)
    for is_single, group in groupby(words, lambda word: len(word) == 1):
        run = list(group)
        phrases += _ISOLATED_CHARACTERS.split("".join(run)) if is_single else run
    return phrases


def _convert_text(text: str, config: str) -> str:
    # OpenCC truncates at a null character.
    return "\0".join(_load_converter(config).convert(part) for part in text.split("\0"))


@cache
def _load_converter(config: str) -> opencc.OpenCC:
    return opencc.OpenCC(config)
