"""The acoustic model: a Whisper encoder and the heads that were trained on it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from diglot.acoustic.bundle import HEADS_FILENAME, ModelBundle
from diglot.acoustic.emissions import ENCODER_LAYERS, SILENCE_INDEX, Emissions
from diglot.acoustic.heads import FrameHeads
from diglot.utils.arrays import BoolArray, FloatArray, log_softmax
from diglot.utils.time_units import to_frames
from diglot.whisper.checkpoint import Checkpoint
from diglot.whisper.encoder import EncoderOutput

MIN_SPEECH_FRAMES = to_frames(0.1)
MAX_SILENCE_LOG_PROB = np.log(0.03)  # sneezes and barks seldom fall below it
LID_DECODER_LAYERS = (3, 6, 9)


@dataclass(frozen=True)
class AcousticOutput:
    emissions: Emissions
    encoder_output: EncoderOutput

    @property
    def has_speech(self) -> bool:
        """Whether the emissions hold speech, since the VAD also accepts some noise."""
        emissions = self.emissions
        is_speech = emissions.language_log_probs[:, SILENCE_INDEX] < MAX_SILENCE_LOG_PROB
        return bool(is_speech.sum() >= MIN_SPEECH_FRAMES and emissions.has_phone.any())


class AcousticModel:
    def __init__(self, whisper: Checkpoint, bundle: ModelBundle) -> None:
        self.whisper, self.bundle = whisper, bundle
        self.heads = bundle.read_file(
            HEADS_FILENAME, lambda path: FrameHeads(path, whisper.runtime)
        )

    @property
    def whisper_languages(self) -> tuple[str, ...]:
        """The language codes that the backbone has tokens for."""
        return tuple(self.whisper.tokenizer.languages)

    def ensure_graphs(self) -> None:
        """Download and build the backbone if it is not cached, without loading it."""
        _ = self.whisper.directory

    def encode_waveform(self, waveform: FloatArray) -> AcousticOutput:
        encoder_output = self.whisper.encoder.encode_features(waveform, ENCODER_LAYERS)
        return AcousticOutput(self.heads(encoder_output.layers), encoder_output)

    def compute_decoder_embeddings(
        self, output: AcousticOutput, windows: Sequence[slice]
    ) -> tuple[FloatArray, FloatArray]:
        """Return the first decoder step's hidden states and its `whisper_languages` posterior.

        Each has a row per window, to which the cross-attention is restricted.
        """
        tokenizer, decoder = self.whisper.tokenizer, self.whisper.decoder
        log_probs, *hidden_states = decoder.score_first_token(
            decoder.get_cross_attention(output.encoder_output),
            tokenizer.start_token_id,
            _build_frame_masks(len(output.emissions), windows),
            ["log_probs", "state", *(f"layer{layer}" for layer in LID_DECODER_LAYERS)],
        )
        probabilities = np.exp(log_softmax(log_probs[:, list(tokenizer.languages.values())]))
        return np.hstack([*map(_normalize_vectors, hidden_states)]), probabilities


def pool_encoder_layers(output: AcousticOutput, windows: Sequence[slice]) -> FloatArray:
    """Return the mean of the normalized encoder layers over the speech frames of each window."""
    frame_count = len(output.emissions)
    layers = output.encoder_output.layers.reshape(frame_count, len(ENCODER_LAYERS), -1)
    frame_weights = output.emissions.is_speech + np.float32(1e-3)
    weights = _build_frame_masks(frame_count, windows) * frame_weights
    weights /= weights.sum(axis=1, keepdims=True)
    pooled: FloatArray = weights @ _normalize_vectors(layers).reshape(frame_count, -1)
    return pooled


def _build_frame_masks(frame_count: int, windows: Sequence[slice]) -> BoolArray:
    masks = np.zeros((len(windows), frame_count), bool)
    for mask, window in zip(masks, windows, strict=True):
        mask[window] = True
    return masks


def _normalize_vectors(vectors: FloatArray) -> FloatArray:
    """Scale the last axis to unit RMS, so that outlier frames do not dominate a mean."""
    rms = np.sqrt(np.einsum("...i,...i", vectors, vectors) / vectors.shape[-1])
    normalized: FloatArray = vectors / rms[..., None]
    return normalized
