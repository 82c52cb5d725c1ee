"""The unit of recognition: a waveform with its emissions and labels."""

from dataclasses import dataclass, replace
from typing import Self

from diglot.acoustic.emissions import Emissions
from diglot.acoustic.model import AcousticOutput
from diglot.audio.endpointing import SpeechChunk
from diglot.text.languages import MANDARIN, MIXED_LANGUAGE
from diglot.utils.arrays import FloatArray
from diglot.utils.time_units import to_seconds
from diglot.whisper.encoder import EncoderOutput


@dataclass(frozen=True)
class Utterance:
    """Speech of one speaker on one channel. It is data only, and references no model."""

    waveform: FloatArray
    start_sample: int  # in the recording
    emissions: Emissions
    encoder_output: EncoderOutput | None = None
    language: str = MIXED_LANGUAGE
    nearest_language: str = MANDARIN  # among those that Whisper has a token for
    language_probability: float = 1.0  # the classifier's posterior of `language`
    channel: int | None = None
    speaker: str | None = None

    @classmethod
    def from_chunk(cls, chunk: SpeechChunk, output: AcousticOutput) -> Self:
        return cls(
            chunk.waveform,
            chunk.start_sample,
            output.emissions,
            output.encoder_output,
            channel=chunk.channel,
            speaker=chunk.speaker,
        )

    def slice_frames(self, start: int, end: int) -> Self:
        """Return frames `start` to `end`, without `encoder_output`, which spans the whole."""
        chunk = SpeechChunk(self.start_sample, self.waveform).slice_frames(start, end)
        return replace(
            self,
            waveform=chunk.waveform,
            start_sample=chunk.start_sample,
            emissions=self.emissions[start:end],
            encoder_output=None,
        )

    def get_frame_time(self, frame_index: int) -> float:
        """Return the time of a frame, in seconds from the start of the recording."""
        return to_seconds(samples=self.start_sample, frames=frame_index)
