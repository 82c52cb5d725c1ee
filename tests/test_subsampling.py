"""The subsampling of silence before turbo's encoder."""

import numpy as np
import pytest

from diglot.audio.features import compute_log_mel
from diglot.audio.waveform import normalize_rms
from diglot.utils.time_units import SAMPLES_PER_FRAME, to_frames, to_samples
from diglot.whisper.checkpoint import Checkpoint
from diglot.whisper.subsampling import SILENCE_STRIDE, RowLayout

PAUSE_START, PAUSE_END = to_frames(3), to_frames(5)


def join_with_pause(speech, second_gain=1.0):
    """Return 3 s of speech, a pause of 2 s and the same speech, over faint noise."""
    part = normalize_rms(speech["english"][: to_samples(3)])
    waveform = np.concatenate([part, np.zeros(to_samples(2)), second_gain * part])
    noise = np.random.default_rng(0).normal(0, part.std() / 2000, len(waveform))
    return (waveform + noise).astype(np.float32)


def get_frame_strides(waveform):
    layout = RowLayout.from_mel(compute_log_mel(waveform, 128), SILENCE_STRIDE)
    return layout.frame_counts[layout.row_indices]


@pytest.mark.parametrize("gain_db", [0, -30])
def test_only_the_silence_is_subsampled(speech, gain_db):
    waveform = join_with_pause(speech, 10 ** (gain_db / 20))
    strides = get_frame_strides(waveform)
    assert len(strides) == len(waveform) // SAMPLES_PER_FRAME
    assert (strides[PAUSE_START + 10 : PAUSE_END - 10] == SILENCE_STRIDE).all()
    levels = waveform.reshape(-1, SAMPLES_PER_FRAME).std(axis=1)
    for part in (slice(PAUSE_START), slice(PAUSE_END, None)):
        assert (strides[part][levels[part] > levels[part].max() / 10] == 1).all()


def test_short_input_is_not_subsampled(speech):
    assert not Checkpoint("turbo").encoder(join_with_pause(speech)[: to_samples(4.9)]).bias.any()


def test_each_row_encodes_one_of_its_own_frames():
    layout = RowLayout(np.array([1, 4, 3, 1])).append_rows(4, stride=2)
    assert layout.frame_indices.tolist() == [0, 3, 6, 8, 10, 12]
    assert layout.row_indices[layout.frame_indices].tolist() == list(range(6))
    assert layout.merge_rows(2).frame_counts.tolist() == [5, 4, 4]


@pytest.mark.parametrize("name", ["turbo", "turbo-fast"])
def test_encoder_has_fewer_rows_and_an_output_for_every_frame(speech, name):
    output = Checkpoint(name).encoder(join_with_pause(speech), [4])
    assert len(output.layers) == len(output.row_indices) == to_frames(8)
    assert output.row_indices[-1] < to_frames(6.7)
    assert len(output.states) == len(output.bias)
