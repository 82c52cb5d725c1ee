import io
import wave

import numpy as np
import pytest

from diglot.audio.recording import Recording
from diglot.evaluation.transcripts import compare_transcripts, summarize_comparisons
from diglot.utils.time_units import SAMPLE_RATE, to_samples


class UnseekableFile(io.BytesIO):
    def seekable(self):
        return False


def to_wav(channels):
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((len(channels), 2, SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes((channels.T * 16000).astype("<i2").tobytes())
    return buffer.getvalue()


def place_speech(speech, english_start_seconds):
    """Return Mandarin from 0 s in channel 1, and English in channel 2."""
    channels = np.zeros((2, to_samples(14)), np.float32)
    channels[0, : len(speech["mandarin"])] = speech["mandarin"]
    channels[1, to_samples(english_start_seconds) :][: len(speech["english"])] = speech["english"]
    return channels


def read_tracks(channels):
    blocks = list(Recording((channels, SAMPLE_RATE)).read_tracks())
    keys = dict.fromkeys(key for tracks in blocks for key in tracks)
    return {key: np.concatenate([t[key] for t in blocks if key in t]) for key in keys}


@pytest.mark.parametrize(("gain", "delay_samples"), [(1, 0), (-1, 0), (0.5, 0), (0.8, 12)])
def test_ordinary_stereo_is_downmixed(speech, gain, delay_samples):
    mono = speech["mixed"]
    assert list(read_tracks(np.stack([mono, gain * np.roll(mono, delay_samples)]))) == [None]


@pytest.mark.parametrize(
    ("leakage_db", "delay_seconds", "gain_db"), [(-15, 0.003, 0), (-30, 0.25, 0), (-12, 0.003, 14)]
)
def test_crosstalk_is_muted(speech, leakage_db, delay_seconds, gain_db):
    clean = place_speech(speech, 7)
    leakage = np.roll(clean[::-1], to_samples(delay_seconds), axis=1) * 10 ** (leakage_db / 20)
    gains = np.array([[10 ** (gain_db / 20)], [1]])
    tracks = read_tracks((clean + leakage) * gains)
    for index in range(2):
        error = tracks[index + 1] / gains[index] - clean[index]
        assert error.var() < 0.05 * leakage[index].var()


def test_isolated_simultaneous_speech_is_unchanged(speech):
    channels = place_speech(speech, 0)
    tracks = read_tracks(channels)
    assert np.allclose([tracks[1], tracks[2]], channels, atol=1e-3)


def test_channels_separate_after_a_stereo_introduction(speech):
    introduction = np.tile(speech["mixed"], (2, 7))
    tracks = read_tracks(np.concatenate([introduction, place_speech(speech, 7)], axis=1))
    assert list(tracks) == [None, 1, 2]
    assert len(tracks[None]) + len(tracks[1]) == introduction.shape[1] + to_samples(14)
    assert to_samples(20) < len(tracks[None]) <= introduction.shape[1] + to_samples(0.3)


def test_selected_channel_has_no_low_level_crosstalk(speech):
    clean = place_speech(speech, 7)
    samples = np.concatenate(list(Recording((clean + clean[::-1] / 100, SAMPLE_RATE), channel=2)))
    assert np.allclose(samples, clean[1], atol=1e-3)


def test_each_side_of_an_unseekable_call_is_transcribed_once(model, speech, clips):
    clean = place_speech(speech, 3)
    stream = model.stream(UnseekableFile(to_wav(clean + clean[::-1] / 20)))
    starts = [segment.start for segment in stream]
    transcript = stream.finish()
    assert starts == sorted(starts) and transcript.switches == ()
    for channel, name in enumerate(["mandarin", "english"], start=1):
        text = " ".join(word.text for word in transcript.words if word.channel == channel)
        comparison = compare_transcripts(clips[name].text, text)
        assert summarize_comparisons([comparison])["mer"].value < 15


@pytest.mark.parametrize(("channel", "expected"), [(None, None), (2, 2)])
def test_single_active_channel_is_labeled_only_if_selected(model, speech, channel, expected):
    waveform = speech["english"][: to_samples(2)]
    result = model.transcribe((np.stack([0 * waveform, waveform]), SAMPLE_RATE), channel=channel)
    assert {each.channel for each in (result, *result.words, *result.spans)} == {expected}
