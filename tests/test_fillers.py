"""Fillers that the recognizer omitted, restored from the phones between its words."""

import pytest
from builders import create_emissions, create_word_frames

from diglot.acoustic.emissions import SILENCE_INDEX
from diglot.asr.fillers import restore_fillers
from diglot.asr.recognizer import DecodedWord, Hypothesis
from diglot.lexicon.phones import BLANK, to_phone_ids
from diglot.text.spacing import join_words


def build_emissions(speech):
    """`speech` lists words, pauses as `_`, and phones as `/phones:frame_count`."""
    frames = []
    for item in speech.split():
        if item == "_":
            frames += [(BLANK, SILENCE_INDEX)] * 15
        elif item.startswith("/"):
            ipa, frame_count = item[1:].split(":")
            phones = [*to_phone_ids(ipa.replace("+", " ")), *[BLANK] * int(frame_count)]
            frames += [(phone, 0) for phone in phones]
        else:
            frames += create_word_frames(item)
    return create_emissions(frames)


@pytest.mark.parametrize(
    ("speech", "decoded", "expected"),
    [
        ("you get /ə:12 quick feedback", "You get quick feedback.", "You get uh quick feedback."),
        ("/ʌ+m:12 _ we can go", "We can go.", "Um… We can go."),
        ("if I see him /a:12", "If I see him.", "If I see him ah."),
        ("我们 _ /ɤ:12 开始", "我们， 开始。", "我们，呃开始。"),
        ("好 _ /ə+n:12 _ deadline 到了", "好。 Deadline 到了。", "好。嗯，Deadline到了。"),
        ("you get /ə:3 quick feedback", "You get quick feedback.", "You get quick feedback."),
        ("you get /s+ə+m:12 feedback", "You get feedback.", "You get feedback."),
        ("you get uh /:12 feedback", "You get uh feedback.", "You get uh feedback."),
        ("/ə:12", "", ""),
    ],
)
def test_only_a_sustained_filler_is_restored(speech, decoded, expected):
    words = tuple(
        DecodedWord(text := word.rstrip(".，。"), word.removeprefix(text), -0.1)
        for word in decoded.split()
    )
    restored = restore_fillers(Hypothesis(words, 0.0), build_emissions(speech))
    assert join_words(word.text + word.punctuation for word in restored.words) == expected
