"""Encode a recording as an MP3 that every browser plays, on the time base of its results."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np

from diglot.audio.recording import Recording
from diglot.utils.arrays import FloatArray
from diglot.utils.time_units import SAMPLE_RATE

BITS_PER_SECOND = 32_000  # 14 MB per hour, or 19 MB in base64
TARGET_PEAK = 0.9
MIN_PEAK = 0.01  # limits the gain on silent recordings


def encode_mp3(audio: Path | BinaryIO, channel: int | None) -> bytes:
    """Return `channel`, or the downmix if it is None, peak-normalized. `audio` is read twice."""

    def read_blocks() -> Iterator[FloatArray]:
        if not isinstance(audio, Path):
            audio.seek(0)
        return iter(Recording(audio, channel))

    peak = max(float(np.abs(block).max(initial=MIN_PEAK)) for block in read_blocks())
    file = io.BytesIO()
    with av.open(file, "w", "mp3") as container:
        stream = container.add_stream("mp3", SAMPLE_RATE, layout="mono", bit_rate=BITS_PER_SECOND)
        for block in read_blocks():
            samples = (block[None] * (TARGET_PEAK / peak)).astype(np.float32)
            frame = av.AudioFrame.from_ndarray(samples, "fltp", "mono")
            frame.sample_rate = SAMPLE_RATE
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return file.getvalue()
