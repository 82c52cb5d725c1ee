"""Single-pass decoding of any container, or of an array, into 16 kHz blocks."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import ArrayLike

from diglot.audio.channels import Tracks, route_channels, select_channel
from diglot.audio.resampling import BLOCK_SAMPLES, resample_array, resample_frames
from diglot.audio.waveform import downmix_channels
from diglot.errors import AudioError, CancelledError
from diglot.utils.arrays import FloatArray
from diglot.utils.time_units import to_samples, to_seconds

type Audio = str | os.PathLike[str] | BinaryIO | tuple[ArrayLike, int]

STDIN_PATH = "-"
LIVE_BLOCK_SAMPLES = to_samples(0.1)
# FFmpeg would otherwise buffer up to 5 s of a live stream before it returns a packet.
LIVE_CONTAINER_OPTIONS = {"analyzeduration": "100000", "max_probe_packets": "1"}
MAX_DURATION_ERROR_SECONDS = 0.5  # between the header and an intact file
MIN_UNKNOWN_WAV_BYTES = 0x7FFF0000  # streaming recorders write such a size for "unknown"
MAX_DURATION_HOURS = 100


class Recording:
    """An iterable of mono blocks. `duration` and `warnings` are final once it is exhausted."""

    def __init__(self, audio: Audio, channel: int | None = None, is_live: bool = False) -> None:
        """With `is_live`, blocks are short, and the container is probed only briefly."""
        self._audio, self.channel, self._is_live = audio, channel, is_live
        self._sample_count = 0
        self._is_cancelled = False
        self.name = os.fspath(audio) if isinstance(audio, str | os.PathLike) else None
        self.warnings: list[str] = []
        self.header_duration = 0.0  # in seconds, or 0 if unknown

    @property
    def duration(self) -> float:
        return to_seconds(samples=self._sample_count)

    def __iter__(self) -> Iterator[FloatArray]:
        """Yield `channel`, or without one the downmix."""
        if self.channel is None:
            return map(downmix_channels, self._read_blocks())
        if self._is_live:  # crosstalk detection needs lookahead
            indices = [self.channel - 1]
            return (downmix_channels(block[:, indices]) for block in self._read_blocks())
        return select_channel(self._read_blocks(), self.channel)

    def read_tracks(self) -> Iterator[Tracks]:
        """Like iteration, but keep channels that hold different speech separate."""
        if self.channel is None:
            return route_channels(self._read_blocks())
        return ({self.channel: block} for block in self)

    def _read_blocks(self) -> Iterator[FloatArray]:
        """Yield blocks of [sample_count, channel_count]."""
        audio = self._audio
        try:
            for block in resample_array(*audio) if isinstance(audio, tuple) else self._read(audio):
                self.raise_if_cancelled()
                self._sample_count += len(block)
                if max(self.duration, self.header_duration) > MAX_DURATION_HOURS * 3600:
                    raise self.create_error(
                        f"the duration is over the limit of {MAX_DURATION_HOURS} hours: split it"
                    )
                self._validate_channel(block.shape[1])
                yield block
        except av.FFmpegError as error:
            cause = f"not audio, or too damaged to read ({error.strerror})"
            raise self.create_error(cause) from error
        except OSError as error:
            raise self.create_error((error.strerror or str(error)).lower()) from error

    def cancel(self) -> None:
        """Make the next read raise `CancelledError`. Any thread may call it."""
        self._is_cancelled = True

    def raise_if_cancelled(self) -> None:
        if self._is_cancelled:
            raise CancelledError("the stream was closed before the end of the recording")

    def create_error(self, cause: str) -> AudioError:
        return AudioError(f"{self.name}: {cause}" if self.name else cause)

    def _validate_channel(self, channel_count: int) -> None:
        if self.channel is not None and not 1 <= self.channel <= channel_count:
            raise self.create_error(
                f"channel must be between 1 and {channel_count}, got {self.channel}"
            )

    def _open_file(self, source: str | os.PathLike[str] | BinaryIO, stack: ExitStack) -> BinaryIO:
        if not isinstance(source, str | os.PathLike):
            if not hasattr(source, "read"):
                raise AudioError("audio must be a path, a binary file or (samples, rate)")
            return source
        if source == STDIN_PATH:
            file = stack.enter_context(open(sys.stdin.fileno(), "rb", closefd=False))  # noqa: SIM115
        else:
            file = stack.enter_context(Path(source).open("rb"))  # noqa: SIM115
        if not file.peek(1):
            raise self.create_error("the file is empty")
        return file

    def _read(self, source: str | os.PathLike[str] | BinaryIO) -> Iterator[FloatArray]:
        with ExitStack() as stack:
            file = self._open_file(source, stack)
            size_ratio = _get_wav_size_ratio(file)
            # With no protocols allowed, a playlist cannot reach the network or other files.
            options = {"protocol_whitelist": "none"}
            options |= LIVE_CONTAINER_OPTIONS if self._is_live else {}
            container = stack.enter_context(av.open(file, "r", container_options=options))
            stream = container.streams.best("audio")
            if not isinstance(stream, av.AudioStream):
                raise self.create_error("the file has no audio stream")
            self.header_duration = _get_header_duration(container, stream) * size_ratio
            # Players time subtitles from the start of the container, where the audio may not start.
            start_time = None
            if len(container.streams) > 1 and container.start_time is not None:
                start_time = container.start_time / av.time_base
            block_samples = LIVE_BLOCK_SAMPLES if self._is_live else BLOCK_SAMPLES
            yield from resample_frames(self._decode(container, stream), block_samples, start_time)
            if not self._sample_count and "mp4" in container.format.name and not _is_seekable(file):
                raise self.create_error("an MP4 file with its index at the end cannot be piped")
            if not self._sample_count:
                raise self.create_error("the file has no decodable audio")
            if self.duration < self.header_duration - MAX_DURATION_ERROR_SECONDS:
                self.warnings.append(
                    f"the file is truncated: its header states {self.header_duration:.1f} s,"
                    f" and {self.duration:.1f} s could be read"
                )

    def _decode(self, container: InputContainer, stream: av.AudioStream) -> Iterator[av.AudioFrame]:
        error_count = 0
        try:
            for packet in container.demux(stream):
                try:
                    yield from stream.decode(packet)
                except av.FFmpegError:
                    error_count += 1
        except av.FFmpegError as error:
            self.warnings.append(f"the file is damaged, and reading stopped: {error.strerror}")
        if error_count:
            self.warnings.append(
                f"the file is damaged: {error_count} packet(s) could not be decoded"
            )


def read_waveform(audio: Audio) -> FloatArray:
    """Return a whole recording as one array. Memory use is linear in its duration."""
    return np.concatenate(list(Recording(audio)))


def _is_seekable(file: BinaryIO) -> bool:
    return hasattr(file, "seekable") and file.seekable()


def _get_wav_size_ratio(file: BinaryIO) -> float:
    """Return a WAV header's size over the file's size. FFmpeg does not report a mismatch."""
    if not _is_seekable(file):
        return 1.0
    start = file.tell()
    header, size = file.read(8), file.seek(0, os.SEEK_END) - start
    file.seek(start)
    header_size = int.from_bytes(header[4:], "little") + 8
    is_known = header[:4] == b"RIFF" and header_size < MIN_UNKNOWN_WAV_BYTES
    return max(header_size / size, 1.0) if is_known else 1.0


def _get_header_duration(container: InputContainer, stream: av.AudioStream) -> float:
    """Return the duration in the header, or 0 if FFmpeg only estimated it."""
    if stream.duration and stream.time_base:
        seconds = float(stream.duration * stream.time_base)
        if stream.start_time and container.start_time is not None:
            seconds += stream.start_time * stream.time_base - container.start_time / av.time_base
    elif container.duration and len(container.streams) == 1:
        seconds = container.duration / av.time_base - (container.start_time or 0) / av.time_base
    else:
        return 0.0
    # For an elementary stream, the estimate is the file size over the first frames' bit rate.
    is_elementary = container.format.name == "aac" or (
        container.format.name == "mp3" and not stream.start_time
    )
    return 0.0 if is_elementary and stream.codec_context.bit_rate else seconds
