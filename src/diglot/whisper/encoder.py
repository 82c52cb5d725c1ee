"""Whisper's encoder, whose layers attend to a `PaddingCache` instead of padding to 30 s."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from diglot.audio.features import compute_log_mel
from diglot.runtime.parallel import locked_cached_property
from diglot.runtime.sessions import RuntimeConfig, Session
from diglot.utils.arrays import FloatArray, IntArray
from diglot.utils.time_units import SAMPLES_PER_FRAME, to_frames, to_samples
from diglot.whisper.config import Config
from diglot.whisper.padding import SINK_FRAME_COUNT, SINK_STRIDE, PaddingCache
from diglot.whisper.subsampling import MIN_SUBSAMPLED_FRAMES, SILENCE_STRIDE, RowLayout

WINDOW_FRAMES = to_frames(30)
SILENCE_FRAMES = to_frames(0.2)  # appended to mark the end of the speech
# Of `encode_features`. Listener directories were fitted with these values.
FEATURE_SILENCE_FRAMES, TAIL_STRIDE, TAIL_FILENAME = to_frames(1.0), 16, "tail.npy"
# Of the large-v3 family: the layers before pooling, and those that the graph outputs.
FULL_RATE_LAYER_COUNT, HEAD_LAYERS = 4, (4, 20, 26, 32)


@dataclass(frozen=True)
class CrossAttentionCache:
    """The decoder's keys and values for one encoder output."""

    tensors: dict[str, FloatArray]  # by graph input name
    bias: FloatArray  # [key_count], added to the attention logits
    row_indices: IntArray  # [frame_count]: the key of each frame


@dataclass
class EncoderOutput:
    graph_directory: Path | None  # of the checkpoint that can transcribe from it
    states: FloatArray  # [row_count, width]: the decoder's input, with the padding's rows last
    bias: FloatArray  # [row_count]: the log of each row's frame count
    row_indices: IntArray  # [frame_count]: the row of each frame
    layers: FloatArray  # [frame_count, layer_count × width]: the input of the heads
    cross_attention: CrossAttentionCache | None = None  # memoized by the decoder


class Encoder:
    def __init__(self, directory: Path, runtime: RuntimeConfig, stride: int = 1) -> None:
        """With a `stride` of 2, most layers of the large-v3 family run at half the frame rate."""
        self._directory, self._config, self._stride = directory, Config.read(directory), stride
        self._session = runtime.create_session(directory / "encoder.onnx")

    def __call__(self, waveform: FloatArray, layers: Sequence[int] = ()) -> EncoderOutput:
        """Encode `waveform`, and keep the outputs of `layers`, which count from 1."""
        mel = compute_log_mel(waveform, self._config.mel_bands)
        return self.encode_mel(mel, layers, self._stride)

    def encode_features(self, waveform: FloatArray, layers: Sequence[int]) -> EncoderOutput:
        """Return the input of a Listener directory's models, which is computed with no cache.

        Every 16th cached padding state follows `states`, with 16 times the attention weight.
        Transcription from these states has more errors.
        """
        frame_count = len(waveform) // SAMPLES_PER_FRAME
        layout = RowLayout.from_frame_count(frame_count + FEATURE_SILENCE_FRAMES)
        names = ["states", *(f"layer{layer}" for layer in layers)]
        states, *hidden = self._run_uncached(waveform, layout, names)
        tail = self._tail[len(states) :: TAIL_STRIDE]
        layout = layout.append_rows(len(tail) * TAIL_STRIDE, TAIL_STRIDE)
        output = self._build_output(np.concatenate([states, tail]), layout, hidden, frame_count)
        return replace(output, graph_directory=None)

    def encode_padded(self, waveform: FloatArray) -> EncoderOutput:
        """Return an output that is equivalent to that of the original model on a 30 s window."""
        if self._config.is_large_v3:
            return self.encode_mel(compute_log_mel(waveform, self._config.mel_bands), (), stride=1)
        layout = RowLayout.from_frame_count(WINDOW_FRAMES)
        (states,) = self._run_uncached(waveform, layout, ["states"])
        return self._build_output(states, layout, (), len(waveform) // SAMPLES_PER_FRAME)

    def encode_mel(self, mel: FloatArray, layers: Sequence[int], stride: int) -> EncoderOutput:
        frame_count = mel.shape[1] // 2
        layout = self._build_layout(mel, stride)
        pooled_layout, end = layout.merge_rows(stride), layout.frame_counts.sum()
        is_sink = layout.frame_indices >= end - SINK_FRAME_COUNT
        # The log-mel of digital silence is the lower bound of its range.
        mel = np.pad(mel, [(0, 0), (0, 2 * (end - frame_count))], constant_values=mel.max() - 2)
        states, *hidden = run_encoder_graph(
            self._session,
            mel,
            layout,
            ["states", *(f"layer{layer}" for layer in layers)],
            positions=layout.frame_indices + is_sink * (WINDOW_FRAMES - end),
            stride=np.array([stride], np.int64),
            **self._padding_cache.build_inputs(layout, pooled_layout),
        )
        hidden = [
            each[(layout if layer <= FULL_RATE_LAYER_COUNT else pooled_layout).row_indices]
            for layer, each in zip(layers, hidden, strict=True)
        ]
        return self._build_output(states, pooled_layout, hidden, frame_count)

    def write_padding_cache(self) -> None:
        """Encode a 30 s window of brief noise and then silence, and store what replaces it."""
        layer_count = self._config.encoder_layers
        hidden, *rows = self._run_uncached(
            _generate_noise(seconds=0.5),
            RowLayout.from_frame_count(WINDOW_FRAMES),
            ["hidden", *(f"{part}{layer}" for part in "kv" for layer in range(layer_count))],
            output_indices=np.arange(WINDOW_FRAMES),
        )
        keys, values = np.array(rows[:layer_count]), np.array(rows[layer_count:])
        PaddingCache.from_frames(keys, values, np.abs(hidden).max(axis=1)).save(self._directory)
        if not self._config.is_large_v3:
            states = self.encode_padded(_generate_noise(seconds=1.0)).states
            np.save(self._directory / TAIL_FILENAME, states.astype(np.float16))

    def _run_uncached(
        self, waveform: FloatArray, layout: RowLayout, names: Sequence[str], **inputs: Any
    ) -> list[FloatArray]:
        """Pad `waveform` with silence to the length of `layout`, and attend to nothing else."""
        padded = np.pad(waveform, (0, len(layout) * SAMPLES_PER_FRAME - len(waveform)))
        inputs |= PaddingCache.create_empty(self._config).build_inputs(layout, layout)
        mel = compute_log_mel(padded, self._config.mel_bands)
        return run_encoder_graph(self._session, mel, layout, names, **inputs)

    def _build_layout(self, mel: FloatArray, stride: int) -> RowLayout:
        """Return the rows of `mel`, of the appended silence and of the sinks, before pooling."""
        silence_stride = sink_stride = 1
        if self._config.is_large_v3 and mel.shape[1] // 2 >= MIN_SUBSAMPLED_FRAMES:
            # Pooling by `stride` completes both.
            silence_stride, sink_stride = SILENCE_STRIDE // stride, SINK_STRIDE // stride
        layout = RowLayout.from_mel(mel, silence_stride)
        layout = layout.append_rows(SILENCE_FRAMES + -len(layout) % stride)
        return layout.append_rows(SINK_FRAME_COUNT, sink_stride)

    def _build_output(
        self, states: FloatArray, layout: RowLayout, layers: Sequence[FloatArray], frame_count: int
    ) -> EncoderOutput:
        """`layout` is that of `states`, and each of `layers` has a row per frame."""
        stacked = np.hstack([each[:frame_count] for each in layers or [states[:, :0]]])
        row_indices = layout.row_indices[:frame_count]
        return EncoderOutput(self._directory, states, layout.bias, row_indices, stacked)

    @locked_cached_property
    def _padding_cache(self) -> PaddingCache:
        return PaddingCache.load(self._directory)

    @locked_cached_property
    def _tail(self) -> FloatArray:
        return np.asarray(np.load(self._directory / TAIL_FILENAME), np.float32)


def run_encoder_graph(
    session: Session, mel: FloatArray, layout: RowLayout, names: Sequence[str], **inputs: Any
) -> list[FloatArray]:
    """Return the outputs `names`. Inputs that the graph lacks, such as `stride`, are ignored."""
    indices = layout.frame_indices
    inputs = {
        "mel": mel[None],
        "frame_indices": indices,
        "positions": indices,
        "stride": np.ones(1, np.int64),
        "output_indices": np.zeros(0, np.int64),
    } | inputs
    outputs = session.run(names, {each.name: inputs[each.name] for each in session.get_inputs()})
    return [each[0] for each in outputs]


def _generate_noise(seconds: float) -> FloatArray:
    return np.random.default_rng(0).normal(0, 0.15, to_samples(seconds)).astype(np.float32)
