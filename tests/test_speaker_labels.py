import numpy as np

from diglot import Span, Turn, Word
from diglot.annotation.transcript import create_segment
from diglot.pipeline.labels import TrackLabels, rename_speakers
from diglot.utils.time_units import SAMPLE_RATE

TURNS = [Turn(0, 2, "S1"), Turn(2, 4, "S2"), Turn(9, 10, "S1")]


def test_speakers_are_named_in_order_of_appearance_over_all_channels():
    turns = {1: [Turn(3, 4, "1"), Turn(5, 6, "0"), Turn(7, 8, "1")], 2: [Turn(0, 4, "1")]}
    for names, expected in [((), "S2 S3 S2 S1"), (["Ann", "S3"], "S3 S4 S3 Ann")]:
        renamed = rename_speakers(turns, names)
        assert [turn.speaker for turn in (*renamed[1], *renamed[2])] == expected.split()


def test_segment_is_split_where_the_speaker_of_its_words_changes():
    intervals = {"a": (0, 1), "b": (1.8, 2.5), "c": (4.5, 5), "d": (8, 8.5)}
    segment = create_segment([Word(text, *times, "en", 1) for text, times in intervals.items()])
    segments = TrackLabels({None: None}, {None: TURNS}).label_segments([segment])
    assert [(s.speaker, s.text) for s in segments] == [("S1", "a"), ("S2", "b c"), ("S1", "d")]


def test_span_is_split_at_a_speaker_change():
    spans = TrackLabels({None: None}, {None: TURNS}).label_spans([Span(1, 3, "zh")])
    assert list(spans) == [Span(1, 2, "zh", "S1"), Span(2, 3, "zh", "S2")]


def test_speaker_count_is_the_total_over_channels(model, speech):
    channels = np.zeros((2, 11 * SAMPLE_RATE))
    channels[1, : len(speech["mandarin"])] = speech["mandarin"]
    channels[0, -len(speech["english"]) :] = speech["english"]
    options = {"speakers": 2, "speaker_model": "builtin", "speaker_names": ["Ann"]}
    result = model.transcribe((channels, SAMPLE_RATE), **options)
    assert {(w.speaker, w.channel, w.language) for w in result.words} == {
        ("Ann", 2, "zh"),
        ("S2", 1, "en"),
    }
    assert model.segment((channels, SAMPLE_RATE), **options).turns == result.turns
    assert [turn.speaker for turn in result.turns] == ["Ann", "S2"]


def test_diarization_of_silence_has_no_turns(model):
    result = model.segment(
        (np.zeros(SAMPLE_RATE), SAMPLE_RATE), speakers="auto", speaker_model="builtin"
    )
    assert result.to_dict()["turns"] == []
