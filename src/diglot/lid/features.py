"""The features from which a language is identified."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from diglot.acoustic.emissions import Emissions
from diglot.acoustic.model import AcousticModel, AcousticOutput, pool_encoder_layers
from diglot.annotation.results import Scores
from diglot.decoding.wfst import WfstDecoder
from diglot.runtime.parallel import locked_cached_property
from diglot.text.languages import CODE_SWITCH_LANGUAGES
from diglot.utils.arrays import FloatArray

ZERO_SCORES = np.zeros(2 * len(CODE_SWITCH_LANGUAGES))


@dataclass(frozen=True)
class LidFeatures:
    embedding: FloatArray  # pooled encoder layers, and the decoder's states at its first step
    whisper_probabilities: FloatArray  # of each language that Whisper has a token for
    scores: FloatArray  # C and H for each of CODE_SWITCH_LANGUAGES, flattened
    language_frame_counts: FloatArray  # for each of CODE_SWITCH_LANGUAGES
    phone_entropy: float  # in nats per non-blank frame


class LidFeatureExtractor:
    def __init__(self, acoustic_model: AcousticModel) -> None:
        self.acoustic_model = acoustic_model

    def __call__(
        self,
        output: AcousticOutput,
        windows: Sequence[slice] = (slice(None),),
        include_scores: bool = True,
    ) -> list[LidFeatures]:
        """Return the features of each of `windows`, which are slices of frames.

        Without `include_scores`, the WFST decoders do not run, and C and H are zero.
        """
        states, probabilities = self.acoustic_model.compute_decoder_embeddings(output, windows)
        embeddings = np.hstack([pool_encoder_layers(output, windows), states])
        slices = [output.emissions[window] for window in windows]
        return [
            LidFeatures(
                embedding,
                row,
                self.compute_scores(each) if include_scores else ZERO_SCORES,
                each.language_frame_counts,
                compute_phone_entropy(each),
            )
            for embedding, row, each in zip(embeddings, probabilities, slices, strict=True)
        ]

    def compute_scores(self, emissions: Emissions) -> FloatArray:
        """Run both WFST decoders, and return their C and H scores, flattened."""
        return np.concatenate([decode(emissions) for decode in self._decoders])

    @locked_cached_property
    def _decoders(self) -> list[WfstDecoder]:
        return [WfstDecoder(code, self.acoustic_model.bundle) for code in CODE_SWITCH_LANGUAGES]


def compute_phone_entropy(emissions: Emissions) -> float:
    """Return the mean entropy of the phone posteriors, which rises on unfamiliar phones."""
    log_probs = emissions.phone_log_probs[emissions.has_phone]
    return float(-(np.exp(log_probs) * log_probs).sum() / max(len(log_probs), 1))


def to_named_scores(scores: FloatArray) -> Mapping[str, Scores]:
    rows = scores.astype(float).round(3).reshape(len(CODE_SWITCH_LANGUAGES), -1).tolist()
    return {code: Scores(*row) for code, row in zip(CODE_SWITCH_LANGUAGES, rows, strict=True)}
