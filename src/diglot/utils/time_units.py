"""Conversions between samples, encoder frames and seconds."""

SAMPLE_RATE = 16_000
FRAME_RATE = 50
SAMPLES_PER_FRAME = SAMPLE_RATE // FRAME_RATE


def to_samples(seconds: float) -> int:
    return round(seconds * SAMPLE_RATE)


def to_frames(seconds: float) -> int:
    return round(seconds * FRAME_RATE)


def to_seconds(*, samples: int = 0, frames: float = 0) -> float:
    """Return the time at `frames` after sample index `samples`, rounded to a millisecond."""
    return round(float(samples / SAMPLE_RATE + frames / FRAME_RATE), 3)


def to_timestamp(seconds: float) -> str:
    """Return `hh:mm:ss.mmm`."""
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
