import io
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from diglot.audio.recording import Recording, read_waveform
from diglot.audio.waveform import compute_frame_power, normalize_rms
from diglot.errors import AudioError
from diglot.utils.time_units import (
    SAMPLES_PER_FRAME,
    to_frames,
    to_samples,
    to_seconds,
    to_timestamp,
)

needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")


def convert_audio(source, target, options=""):
    subprocess.run(["ffmpeg", "-v", "error", "-i", source, *options.split(), target], check=True)
    return target


def correlate_envelopes(actual, expected):
    """Return the correlation of the RMS envelopes, which tolerates a codec's delay."""
    size = min(len(actual), len(expected))
    return np.corrcoef([compute_frame_power(each[:size]) ** 0.5 for each in (actual, expected)])[
        0, 1
    ]


@needs_ffmpeg
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp3", "-ar 44100"),
        ("a.m4a", "-ar 48000"),
        ("a.webm", "-c:a libopus"),
        ("a.flac", "-ar 96000 -sample_fmt s32"),
        ("misnamed.wav", "-f ipod"),
        ("inverted.wav", "-af pan=stereo|c0=c0|c1=-1*c0"),
        ("right.wav", "-af pan=stereo|c1=c0"),
        ("center.wav", "-af pan=5.1|FC=c0"),
        ("offset.wav", "-af volume=0.5,dcshift=0.3"),
        ("quiet.wav", "-af volume=-40dB"),
        ("10:30 会议.wav", ""),
    ],
)
def test_encodings_and_channel_layouts_decode_to_the_same_waveform(
    paths, speech, tmp_path, name, options
):
    recording = Recording(convert_audio(paths["mixed"], tmp_path / name, options))
    samples = normalize_rms(np.concatenate(list(recording)))
    assert correlate_envelopes(samples, speech["mixed"]) > 0.95
    assert samples.std() == pytest.approx(normalize_rms(speech["mixed"]).std(), rel=0.1)
    assert recording.duration == pytest.approx(len(speech["mixed"]) / 16000, abs=0.05)
    assert not recording.warnings


@needs_ffmpeg
def test_timestamp_gap_is_filled_with_silence(paths, speech, tmp_path):
    options = "-af asetnsamples=160,asetpts=PTS+gte(T\\,1)*10/TB -c:a pcm_s16le"
    samples = read_waveform(convert_audio(paths["mixed"], tmp_path / "gap.mka", options))
    assert (len(samples) - len(speech["mixed"])) / 16000 == pytest.approx(10, abs=0.02)


@needs_ffmpeg
def test_small_timestamp_gaps_do_not_accumulate(paths, speech, tmp_path):
    options = "-af asetnsamples=160,asetpts=PTS+floor(T)*0.06/TB -c:a pcm_s16le"
    samples = read_waveform(convert_audio(paths["mixed"], tmp_path / "gaps.mka", options))
    assert (len(samples) - len(speech["mixed"])) / 16000 == pytest.approx(0.3, abs=0.1)


@needs_ffmpeg
@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_time_starts_at_the_start_of_a_video(paths, speech, tmp_path, name):
    command = ["ffmpeg", "-v", "error", "-f", "lavfi", "-i", "color=s=16x16:r=5:d=8"]
    command += ["-itsoffset", "2", "-i", paths["mixed"], "-c:v", "mpeg4", "-c:a", "aac"]
    subprocess.run([*command, tmp_path / name], check=True)
    recording = Recording(tmp_path / name)
    waveforms = np.concatenate(list(recording)), speech["mixed"]
    actual, expected = (np.argmax(abs(waveform) > 0.05) / 16000 for waveform in waveforms)
    assert actual == pytest.approx(expected + 2, abs=0.03) and not recording.warnings


@needs_ffmpeg
@pytest.mark.parametrize("name", ["a.wav", "a.mp3", "a.flac", "a.ts", "a.webm"])
def test_live_container_is_decoded_as_its_bytes_arrive(paths, tmp_path, name):
    class SlowPipe(io.BytesIO):
        def seekable(self):
            return False

        def read(self, size=-1):
            return super().read(min(size, 256))

    path = convert_audio(paths["mixed"], tmp_path / name, "-af apad=whole_dur=6.1")
    pipe = SlowPipe(path.read_bytes())
    recording = Recording(pipe, is_live=True)
    delays = [6 * pipe.tell() / path.stat().st_size - recording.duration for _ in recording]
    assert delays[0] < 3 and np.median(delays) < 1


def test_dash_reads_standard_input(paths, speech, monkeypatch):
    with Path(paths["mixed"]).open("rb") as file:
        monkeypatch.setattr("sys.stdin", file)
        assert np.array_equal(read_waveform("-"), speech["mixed"])


@needs_ffmpeg
@pytest.mark.parametrize("name", ["a.mp3", "a.wav", "a.flac"])
def test_truncated_file_is_decoded_with_a_warning(paths, tmp_path, name):
    signal = convert_audio(paths["mixed"], tmp_path / name).read_bytes()
    recording = Recording(io.BytesIO(signal[: len(signal) // 2]))
    assert sum(map(len, recording)) > 32000
    assert "truncated" in " ".join(recording.warnings)


@needs_ffmpeg
def test_channel_selects_one_channel(paths, speech, tmp_path):
    path = convert_audio(paths["mixed"], tmp_path / "right.wav", "-af pan=stereo|c1=c0")
    left, right = (np.concatenate(list(Recording(path, channel))) for channel in (1, 2))
    assert not left.any() and correlate_envelopes(right, speech["mixed"]) > 0.99
    with pytest.raises(AudioError, match="between 1 and 2, got 3"):
        list(Recording(path, 3))


@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile other.flac\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:5,\nother.flac\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_opens_no_other_file(paths, tmp_path, monkeypatch, playlist):
    shutil.copy(paths["mixed"], tmp_path / "other.flac")
    (tmp_path / "list.m3u8").write_text(playlist)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(AudioError, match="audio"):
        read_waveform("list.m3u8")


def test_array_layouts_and_dtypes_give_the_same_waveform(speech):
    stereo = np.rint(32767 * np.stack([speech["mixed"]] * 2)).astype(np.int16)
    for samples in (stereo, stereo.T, stereo[0].tolist()):
        assert correlate_envelopes(read_waveform((samples, 16000)), speech["mixed"]) > 0.999
    with pytest.raises(AudioError, match="sample rate"):
        read_waveform((stereo, 16))


@pytest.mark.parametrize("sample_rate", [8000, 22050, 48000])
def test_array_is_resampled_without_delay(sample_rate):
    def generate_tone(rate):
        return np.sin(2 * np.pi * 440 * np.arange(25 * rate) / rate)

    waveform = read_waveform((generate_tone(sample_rate), sample_rate))
    assert np.allclose(waveform[100:-100], generate_tone(16000)[100:-100], atol=0.01)


@settings(derandomize=True)
@given(st.integers(0, 50 * 3600 * 100))
def test_time_unit_conversions_round_trip(frames):
    seconds = to_seconds(frames=frames)
    assert (to_frames(seconds), to_samples(seconds)) == (frames, frames * SAMPLES_PER_FRAME)
    hours, minutes, remainder = map(float, to_timestamp(seconds).split(":"))
    assert remainder < 60 and 3600 * hours + 60 * minutes + remainder == pytest.approx(
        seconds, abs=1e-4
    )
