"""Conversion of decoded tokens into words."""

import codecs
import re
import unicodedata
from collections.abc import Sequence
from itertools import groupby, pairwise

from diglot.asr.particles import romanize_particles
from diglot.asr.recognizer import DecodedWord
from diglot.text.languages import MANDARIN
from diglot.text.mandarin import segment_words, to_script
from diglot.text.sentences import PREFIX_ABBREVIATIONS
from diglot.text.spacing import HAN, NO_SPACE, UNSPACED
from diglot.text.units import get_unit_language, split_words

_SCRIPT_RUN = re.compile(f"([{HAN}]+)|([{UNSPACED}]+)|[^\\s{HAN}{UNSPACED}，。？！、]+")
_PUNCTUATION_AFTER_HAN = re.compile(f"(?<=[{HAN}])[,?!]")
_TO_FULL_WIDTH = str.maketrans(",.?!:;", "，。？！：；")
_TO_ASCII = str.maketrans("，。？！：；、", ",.?!:;,")


def detokenize_mixed(
    token_bytes: Sequence[bytes], log_probs: Sequence[float]
) -> tuple[DecodedWord, ...]:
    """Return segmented Mandarin words, in simplified script, and English words."""
    text, token_indices = _decode_utf8(token_bytes)
    text = to_script(text, "simplified")
    words, _ = _locate_words(split_words(text), text, token_indices, log_probs)
    words = romanize_particles(words)
    # Punctuation is full-width next to Mandarin or after a Mandarin sentence, and ASCII elsewhere.
    normalized: list[DecodedWord] = []
    mandarin_margin = 0  # Han characters less English words, in the sentence so far
    for word, next_word in pairwise([*words, *words[-1:]]):
        mandarin_margin += len(word.text) if get_unit_language(word.text) == MANDARIN else -1
        is_wide = any(get_unit_language(each.text) == MANDARIN for each in (word, next_word))
        if word is words[-1] or _ends_sentence(word, next_word):
            is_wide, mandarin_margin = is_wide or mandarin_margin >= 0, 0
        table = _TO_FULL_WIDTH if is_wide else _TO_ASCII
        punctuation = word.punctuation.replace("...", "…").translate(table)
        starts_sentence = bool(normalized) and normalized[-1].punctuation.endswith(tuple("。？！"))
        cased = word.text.capitalize() if starts_sentence and word.text.islower() else word.text
        normalized.append(DecodedWord(cased, punctuation, word.log_prob))
    return tuple(normalized)


def detokenize_other(
    token_bytes: Sequence[bytes], log_probs: Sequence[float]
) -> tuple[tuple[DecodedWord, ...], list[range]]:
    """Return words and their token ranges. In a script without spaces, each token is a word."""
    text, token_indices = _decode_utf8(token_bytes)
    text = _PUNCTUATION_AFTER_HAN.sub(lambda match: match[0].translate(_TO_FULL_WIDTH), text)
    words = []
    for match in _SCRIPT_RUN.finditer(text):
        if match[1]:
            words += segment_words(match[0])
        elif match[2]:
            for _, offsets in groupby(range(*match.span()), token_indices.__getitem__):
                token = "".join(text[offset] for offset in offsets)
                is_combining = words and unicodedata.category(token[0]) in ("Mn", "Mc", "Lm")
                words.append(
                    words.pop() + token if is_combining and NO_SPACE.match(words[-1]) else token
                )
        else:
            words.append(match[0])
    words = [word for word in words if any(map(str.isalnum, word))]
    return _locate_words(words, text, token_indices, log_probs)


def _ends_sentence(word: DecodedWord, next_word: DecodedWord) -> bool:
    if word.punctuation == "." and word.text.isascii():
        is_abbreviation = "." in word.text or f"{word.text.lower()}." in PREFIX_ABBREVIATIONS
        return not (is_abbreviation or next_word.text[0].islower())
    return word.punctuation.endswith(tuple(".?!。？！"))


def _decode_utf8(token_bytes: Sequence[bytes]) -> tuple[str, list[int]]:
    """Return the text, and for each character the index of the token that completes it."""
    decoder = codecs.getincrementaldecoder("utf-8")("ignore")
    parts = [decoder.decode(each) for each in token_bytes]
    return "".join(parts), [index for index, part in enumerate(parts) for _ in part]


def _locate_words(
    words: Sequence[str], text: str, token_indices: Sequence[int], log_probs: Sequence[float]
) -> tuple[tuple[DecodedWord, ...], list[range]]:
    """Find `words` in `text`, and return each with its punctuation and its token range."""
    offsets, end = [], 0
    for word in words:
        start = text.index(word, end)
        end = start + len(word)
        offsets.append((start, end))
    decoded, token_ranges = [], []
    for (start, end), (next_start, _) in pairwise([*offsets, (len(text), 0)]):
        token_ranges.append(range(token_indices[start], token_indices[end - 1] + 1))
        log_prob = sum(log_probs[index] for index in token_ranges[-1])
        punctuation = "".join(text[end:next_start].split())
        decoded.append(DecodedWord(text[start:end], punctuation, log_prob))
    return tuple(decoded), token_ranges
