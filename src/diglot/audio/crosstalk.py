"""Crosstalk detection: the windows in which a channel holds only a copy of another channel."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import mode
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from diglot.audio.vad import VAD_WINDOW_SAMPLES, to_windows
from diglot.utils.arrays import BoolArray, FloatArray, IntArray, find_runs

FFT_WINDOW = np.hanning(VAD_WINDOW_SAMPLES).astype(np.float32)
SPEECH_BINS = slice(6, 110)  # the telephone band
SPECTRUM_EXPONENT = 0.6
SEGMENT_WINDOWS = to_windows(0.8)  # over which two spectrograms are correlated
MAX_DELAY_WINDOWS = to_windows(0.5)  # covers line echo
MIN_CORRELATION = 0.6
MIN_OBSERVATION_COUNT = 3  # with the same delay, since single ones occur by chance
MEDIAN_FILTER_SIZE = 7  # in observations; rejects those of overlapped speech
MIN_ROUND_TRIP_LOSS_DB = 15.0  # for leakage to count as bidirectional
MIN_SNR_DB, MAX_LEVEL_RANGE_DB = 10.0, 25.0  # of speech that overlaps another channel's
LEAKAGE_MARGIN_DB = 8.0
DECAY_DB_PER_WINDOW = 2.0  # of reverberation, for an RT60 of about 1 s
MIN_SPEECH_WINDOWS = 3
PADDING_WINDOWS = to_windows(0.2)


class _Observation(NamedTuple):
    """A segment in which channel `target` correlates with channel `source`."""

    source: int
    target: int
    window_index: float
    gain_db: float
    delay_windows: int


def detect_crosstalk(
    windows: FloatArray, levels_db: FloatArray, max_gain_db: float = float("inf")
) -> BoolArray:
    """Return [channel_count, window_count]: where to mute each channel.

    `windows` is [channel_count, window_count, VAD_WINDOW_SAMPLES]. A channel with no measurable
    leakage below `max_gain_db` is never muted. Others are kept where they dominate, or exceed
    the predicted leakage.
    """
    observations = list(_observe_leakage(windows, levels_db))
    offsets_db = _estimate_gain_offsets(observations, len(levels_db))
    paths = defaultdict(list)
    for each in observations:
        if each.gain_db + offsets_db[each.target] > offsets_db[each.source]:
            each = _Observation(each.target, each.source, each.window_index, -each.gain_db, 0)
        if each.gain_db < max_gain_db:
            paths[each.source, each.target].append(each)

    thresholds_db: dict[int, FloatArray] = {}
    for (source, target), path in paths.items():
        if (leakage_db := _predict_leakage(path, levels_db[source])) is not None:
            noise_db, peak_db = np.percentile(levels_db[target], [10, 100])
            floor_db = max(noise_db + MIN_SNR_DB, peak_db - MAX_LEVEL_RANGE_DB)
            threshold_db = thresholds_db.get(target, floor_db)
            thresholds_db[target] = np.maximum(threshold_db, leakage_db + LEAKAGE_MARGIN_DB)

    dominant_channels = _find_dominant_channels(levels_db + offsets_db[:, None])
    is_muted = np.zeros(levels_db.shape, bool)
    for target, threshold_db in thresholds_db.items():
        is_muted[target] = dominant_channels != target
        for start, end in find_runs(levels_db[target] > threshold_db):
            if end - start >= MIN_SPEECH_WINDOWS:
                is_muted[target, max(start - PADDING_WINDOWS, 0) : end + PADDING_WINDOWS] = False
    return is_muted


def _observe_leakage(windows: FloatArray, levels_db: FloatArray) -> Iterator[_Observation]:
    """Correlate the highest-level channel of each segment with the others, at every delay."""
    spectra = abs(np.fft.rfft(windows * FFT_WINDOW)[..., SPEECH_BINS]) ** SPECTRUM_EXPONENT
    powers = 10 ** (levels_db / 10)
    for start in range(0, windows.shape[1] - SEGMENT_WINDOWS + 1, SEGMENT_WINDOWS // 3):
        end = start + SEGMENT_WINDOWS
        source = int(powers[:, start:end].sum(axis=1).argmax())
        # [channel_count, delay_count, bin_count, SEGMENT_WINDOWS]
        delayed = sliding_window_view(spectra[:, start : end + MAX_DELAY_WINDOWS], end - start, 1)
        delayed = delayed - delayed.mean(axis=3, keepdims=True)
        norms = np.sqrt(np.einsum("cdbw,cdbw->cd", delayed, delayed)) + 1e-12
        products = np.einsum("cdbw,bw->cd", delayed, delayed[source, 0])
        for target, correlations in enumerate(products / norms / norms[source, 0]):
            delay = int(correlations.argmax())
            if target != source and correlations[delay] > MIN_CORRELATION:
                target_power = powers[target, start + delay : end + delay].sum()
                gain_db = 10 * np.log10(target_power / powers[source, start:end].sum())
                yield _Observation(source, target, (start + end) / 2, float(gain_db), delay)


def _estimate_gain_offsets(observations: Sequence[_Observation], channel_count: int) -> FloatArray:
    """Return the gains, in dB, that make each channel's leakage with the first symmetric."""
    offsets_db = np.zeros(channel_count)
    for channel in range(1, channel_count):
        ratios_db = [
            each.gain_db if each.target == channel else -each.gain_db
            for each in observations
            if {each.source, each.target} == {0, channel} and each.delay_windows <= 1
        ]
        low_db, high_db = np.percentile(ratios_db or [0.0], [10, 90])
        if high_db - low_db > MIN_ROUND_TRIP_LOSS_DB:
            offsets_db[channel] = -(low_db + high_db) / 2
    return offsets_db


def _predict_leakage(path: Sequence[_Observation], source_db: FloatArray) -> FloatArray | None:
    """Return the level of the source in the target, or None if `path` is not consistent."""
    delay = mode(each.delay_windows for each in path)
    path = [each for each in path if abs(each.delay_windows - delay) <= 1]
    if len(path) < MIN_OBSERVATION_COUNT:
        return None
    gains_db = np.pad([each.gain_db for each in path], MEDIAN_FILTER_SIZE // 2, "reflect")
    gains_db = np.median(sliding_window_view(gains_db, MEDIAN_FILTER_SIZE), axis=1)
    indices = np.arange(len(source_db))
    decay_db = DECAY_DB_PER_WINDOW * indices
    envelope_db = np.maximum.accumulate(source_db[np.maximum(indices - delay, 0)] + decay_db)
    centers = [each.window_index for each in path]
    return np.asarray(envelope_db - decay_db + np.interp(indices, centers, gains_db))


def _find_dominant_channels(levels_db: FloatArray) -> IntArray:
    """Return the channel with the most power in the segment around each window."""
    padding = [(0, 0), (SEGMENT_WINDOWS // 2, (SEGMENT_WINDOWS - 1) // 2)]
    powers = sliding_window_view(np.pad(10 ** (levels_db / 10), padding), SEGMENT_WINDOWS, axis=1)
    return np.asarray((powers @ np.hanning(SEGMENT_WINDOWS)).argmax(axis=0))
