"""Heads on the recognizer's own encoder output, so that Mandarin and English need one pass."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from diglot.acoustic.emissions import ENCODER_LAYERS
from diglot.acoustic.heads import FrameHeads
from diglot.acoustic.model import AcousticModel, AcousticOutput
from diglot.utils.arrays import FloatArray
from diglot.whisper.checkpoint import Checkpoint
from diglot.whisper.encoder import HEAD_LAYERS

TURBO_HEADS_PATH = Path(__file__).parent / "turbo-heads.onnx"


@dataclass(frozen=True)
class SharedEncoderModel:
    whisper: Checkpoint
    heads: FrameHeads
    layers: tuple[int, ...]

    @classmethod
    def from_turbo(cls, turbo: Checkpoint) -> Self:
        """Its emissions include the probability of a third language."""
        return cls(turbo, FrameHeads(TURBO_HEADS_PATH, turbo.runtime), HEAD_LAYERS)

    @classmethod
    def from_backbone(cls, acoustic_model: AcousticModel) -> Self:
        """The heads tolerate the encoder's padding cache, which the classifier does not."""
        return cls(acoustic_model.whisper, acoustic_model.heads, ENCODER_LAYERS)

    def encode_waveform(self, waveform: FloatArray) -> AcousticOutput:
        encoder_output = self.whisper.encoder(waveform, self.layers)
        return AcousticOutput(self.heads(encoder_output.layers), encoder_output)
