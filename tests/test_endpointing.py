import hashlib
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from diglot.audio.endpointing import Endpointer, detect_speech_chunks
from diglot.audio.silero import STATE_SHAPE, get_model_path, score_windows
from diglot.runtime.sessions import RuntimeConfig
from diglot.utils.time_units import to_samples, to_seconds


def get_chunk_mask(waveform):
    is_covered = np.zeros(len(waveform), bool)
    for chunk in detect_speech_chunks([waveform]):
        is_covered[chunk.start_sample :][: len(chunk.waveform)] = True
    return is_covered


def synthesize_whisper(waveform):
    """Excite each frame's spectral envelope with noise, and attenuate the low frequencies."""
    generator, window = np.random.default_rng(0), np.hanning(400)
    output = np.zeros(len(waveform), np.float32)
    for start in range(0, len(waveform) - 400, 100):
        power = abs(np.fft.rfft(waveform[start : start + 400] * window)) ** 2
        envelope = np.sqrt(np.convolve(power, np.ones(9) / 9, "same"))
        spectrum = envelope * np.exp(2j * np.pi * generator.random(201))
        output[start : start + 400] += window * np.fft.irfft(spectrum * np.arange(201).clip(0, 25))
    return output / 1000


def test_model_file_is_the_one_in_silero_vad_6_2_1():
    digest = hashlib.sha256(get_model_path().read_bytes()).hexdigest()
    assert digest == "7ed98ddbad84ccac4cd0aeb3099049280713df825c610a8ed34543318f1b2c49"


def test_sequence_graph_matches_the_published_graph(speech):
    windows = speech["english"][: 60 * 576].reshape(-1, 576)
    session = RuntimeConfig(threads=1).create_session(get_model_path())
    expected, state = [], np.zeros((2, 1, 128), np.float32)
    for window in windows:
        inputs = {"input": window[None], "state": state, "sr": np.array(16000)}
        probability, state = session.run(None, inputs)
        expected.append(probability[0].repeat(2))
    first, states = score_windows(windows[:25], np.zeros(STATE_SHAPE, np.float32))
    second, _ = score_windows(windows[25:], states)
    assert np.ptp(expected) > 0.5
    np.testing.assert_allclose(np.vstack([first, second]), expected, atol=1e-4)


def test_chunks_are_independent_of_the_block_size(speech):
    waveform = np.concatenate([np.tile(speech["mixed"], 4), np.zeros(50000), speech["english"]])
    boundaries = np.sort(np.random.default_rng(0).integers(len(waveform), size=3000))
    expected, actual = (
        [(chunk.start_sample, chunk.waveform.tobytes()) for chunk in detect_speech_chunks(blocks)]
        for blocks in ([waveform], np.split(waveform, boundaries))
    )
    assert len(expected) >= 3 and actual == expected


@settings(derandomize=True, max_examples=6, deadline=None)
@given(st.lists(st.floats(0, 12), min_size=1, max_size=8))
def test_chunks_cover_all_speech_without_overlap(speech, pauses):
    waveform = np.concatenate([np.pad(speech["english"], (to_samples(p), 0)) for p in pauses])
    chunks = list(detect_speech_chunks([waveform]))
    is_covered = np.zeros(len(waveform), bool)
    for chunk in chunks:
        window = slice(chunk.start_sample, chunk.start_sample + len(chunk.waveform))
        assert chunk.duration <= 18 and np.corrcoef(chunk.waveform, waveform[window])[0, 1] > 0.999
        is_covered[window] = True
    assert all(a.start_sample + len(a.waveform) <= b.start_sample for a, b in pairwise(chunks))
    assert is_covered[abs(waveform) > 0.02].all()


def test_low_level_speech_is_a_chunk_of_its_own(speech):
    parts = [speech["mandarin"], speech["english"] * 10 ** (-35 / 20), speech["mandarin"]]
    first, second, third = detect_speech_chunks([np.concatenate(parts)])
    boundaries = np.cumsum([len(part) for part in parts])[:2]
    assert [second.start_sample, third.start_sample] == pytest.approx(boundaries, abs=16000)
    assert second.waveform.std() == pytest.approx(first.waveform.std(), rel=0.5)


@pytest.mark.parametrize("kind", ["repeated", "whispered", "short"])
def test_atypical_speech_is_kept(speech, clips, kind):
    word = clips["mandarin"].words[0]
    samples = speech["mandarin"][to_samples(word.start) : to_samples(word.end)]
    waveform = {
        "repeated": lambda: np.tile(np.pad(samples, 1000), 10),
        "whispered": lambda: synthesize_whisper(speech["english"]),
        "short": lambda: np.pad(samples[: to_samples(0.2)], 16000),
    }[kind]()
    assert get_chunk_mask(waveform)[abs(waveform) > abs(waveform).max() / 10].all()


@pytest.mark.parametrize(("snr_db", "min_seconds", "max_seconds"), [(10, 1.3, 2), (40, 0.2, 0.7)])
def test_margins_are_wider_in_loud_noise(speech, snr_db, min_seconds, max_seconds):
    first, last = np.flatnonzero(abs(speech["english"]) > 0.05)[[0, -1]]
    samples = speech["english"][first:last]
    waveform = np.pad(samples, to_samples(5))
    noise_rms = samples.std() / 10 ** (snr_db / 20)
    waveform += np.random.default_rng(0).normal(0, noise_rms, len(waveform))
    (chunk,) = detect_speech_chunks([waveform])
    start = to_seconds(samples=chunk.start_sample)
    margins = [5 - start, start + chunk.duration - 5 - to_seconds(samples=len(samples))]
    assert min_seconds < min(margins) and max(margins) < max_seconds


@pytest.mark.parametrize("rms", [0, 1e-3, 0.1])
def test_stationary_noise_gives_no_chunk_and_is_not_buffered(rms):
    endpointer = Endpointer()
    noise = np.random.default_rng(0).normal(0, rms, to_samples(60))
    assert endpointer.accept_waveform(noise) == []
    assert endpointer.start_sample > to_samples(58) and endpointer.flush_chunks() == []


@pytest.mark.parametrize("silence_samples", [100, 4000, 20001])
def test_chunk_starts_after_leading_digital_silence(speech, silence_samples):
    onset = np.flatnonzero(abs(speech["english"]) > 0.05)[0]
    waveform = np.pad(speech["english"][onset:], (silence_samples, 0))
    assert next(detect_speech_chunks([waveform])).start_sample == silence_samples
