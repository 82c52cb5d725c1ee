"""Decode the raw audio formats of the Realtime API."""

from functools import cache
from typing import Literal, cast

import av
import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

type Samples = NDArray[np.int16]

G711_SAMPLE_RATE = 8000
_G711_CODECS = {"audio/pcmu": "pcm_mulaw", "audio/pcma": "pcm_alaw"}


class AudioFormat(BaseModel):
    type: Literal["audio/pcm", "audio/pcmu", "audio/pcma"] = "audio/pcm"
    rate: int = Field(default=24_000, ge=G711_SAMPLE_RATE, le=192_000)  # applies to audio/pcm only

    @property
    def sample_rate(self) -> int:
        return G711_SAMPLE_RATE if self.type in _G711_CODECS else self.rate


class PcmDecoder:
    """Converts a byte stream to samples. A 16-bit sample may span two calls."""

    def __init__(self, audio_format: AudioFormat) -> None:
        self._codec = _G711_CODECS.get(audio_format.type)
        self._remainder = b""

    def decode_bytes(self, data: bytes) -> Samples:
        if self._codec:
            return _build_g711_table(self._codec)[np.frombuffer(data, np.uint8)]
        data = self._remainder + data
        sample_count = len(data) // 2
        self._remainder = data[2 * sample_count :]
        return np.frombuffer(data, "<i2", sample_count)


@cache
def _build_g711_table(codec: str) -> Samples:
    """Return the sample value of each of the 256 codes."""
    context = cast(av.AudioCodecContext, av.CodecContext.create(codec, "r"))
    context.sample_rate, context.layout = G711_SAMPLE_RATE, "mono"
    [frame] = context.decode(av.Packet(bytes(range(256))))
    return np.asarray(frame.to_ndarray()[0], np.int16)
