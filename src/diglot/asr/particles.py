"""Singlish discourse particles, which Whisper writes as Mandarin homophones or their pinyin."""

from collections.abc import Sequence
from dataclasses import replace

from diglot.asr.recognizer import DecodedWord

PARTICLES = {"啦": "lah", "咯": "lor", "咧": "leh", "咩": "meh", "la": "lah"}


def romanize_particles(words: Sequence[DecodedWord]) -> tuple[DecodedWord, ...]:
    """Spell a particle in Latin letters inside English, but not after a lone English word."""

    def is_english(index: int) -> bool:
        return 0 <= index < len(words) and words[index].text.isascii()

    def is_inside_english(index: int) -> bool:
        return is_english(index - 1) and (is_english(index - 2) or is_english(index + 1))

    return tuple(
        replace(word, text=PARTICLES[word.text])
        if word.text in PARTICLES and is_inside_english(index)
        else word
        for index, word in enumerate(words)
    )
