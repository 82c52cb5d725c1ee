"""Synthetic results and emissions."""

import numpy as np

from diglot import Word, render
from diglot.acoustic.emissions import FRAME_LABELS, Emissions
from diglot.annotation.timeline import derive_turns
from diglot.annotation.transcript import to_segments, to_transcript
from diglot.formats.registry import FORMATS
from diglot.formats.saved import read_saved
from diglot.lexicon.lookup import pronounce_word
from diglot.lexicon.phones import BLANK, PHONES
from diglot.text.units import get_unit_language
from diglot.utils.arrays import log_softmax


def create_word_frames(word):
    """Return (phone, label) pairs: a spike and two blanks per phone."""
    label = FRAME_LABELS.index(get_unit_language(word))
    return [(each, label) for phone in pronounce_word(word) for each in (phone, BLANK, BLANK)]


def create_emissions(frames):
    """Return posteriors that peak at each frame's (phone, label) pair."""
    phones, labels = np.transpose(frames)
    return Emissions(
        log_softmax(12 * np.eye(len(PHONES), dtype=np.float32)[phones]),
        log_softmax(8 * np.eye(len(FRAME_LABELS), dtype=np.float32)[labels]),
    )


def create_words(texts, start=0.5, seconds=0.4, **track):
    """Return one word per space-separated text, without pauses."""
    return [
        Word(
            text,
            round(start + index * seconds, 3),
            round(start + (index + 1) * seconds, 3),
            "zh" if any("一" <= character <= "鿿" for character in text) else "en",
            0.9,
            **track,
        )
        for index, text in enumerate(texts.split())
    ]


def create_transcript(words, audio="a.wav"):
    segments = list(to_segments(words))
    duration = round(max((word.end for word in words), default=0) + 1, 3)
    turns = derive_turns(to_transcript(segments, audio, duration, []).spans)
    return to_transcript(segments, audio, duration, [], turns)


def save_result(result, name, directory):
    path = directory / f"a{FORMATS[name].suffix}"
    path.write_bytes(FORMATS[name].encode(result, directory))
    return path


def read_edited(result, name, directory, old, new, count=1, **options):
    """Save `result` with `old` replaced by `new`, and read it back."""
    content = render(result, name)
    assert old in content
    path = directory / f"a{FORMATS[name].suffix}"
    path.write_text(content.replace(old, new, count), "utf-8", newline="")
    (edited,) = read_saved(path, **options)
    return edited


def get_timed_texts(items):
    return [(item.start, item.end, item.text) for item in items]


MONOLOGUE = create_transcript(create_words("我们 有 meeting， 你 来 吗？ Thank you very much."))
# S2 speaks English while S1 speaks Mandarin. Only S1's last word is a switch.
DIALOGUE = create_transcript(
    create_words("我们 明天 开会， 有 deadline。", speaker="S1")
    + create_words("That sounds good.", start=1.1, speaker="S2")
)
CALL = create_transcript(
    create_words("你好 世界。", channel=1) + create_words("Hello there.", start=0.7, channel=2)
)
