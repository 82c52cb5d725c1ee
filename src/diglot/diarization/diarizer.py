"""Speaker diarization of one channel, chunk by chunk."""

import os
from collections.abc import Mapping
from dataclasses import replace
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from diglot.acoustic.model import AcousticModel
from diglot.annotation.results import Turn
from diglot.audio.endpointing import SpeechChunk
from diglot.diarization.clustering import Clusters, normalize_length
from diglot.diarization.embedders import SpeakerEmbedder, get_clustering_config, load_embedder
from diglot.diarization.online_clustering import OnlineClusterer
from diglot.diarization.segmentation import detect_change_points
from diglot.diarization.windows import SpeechActivity, compute_durations
from diglot.options import SpeakerModel, Speakers
from diglot.utils.arrays import FloatArray, IntArray
from diglot.utils.time_units import SAMPLES_PER_FRAME, to_frames, to_seconds

TURN_GAP_FRAMES, TURN_PADDING_FRAMES = to_frames(0.8), to_frames(0.3)
MAX_JOIN_GAP_SECONDS = 0.05  # between the turns of consecutive chunks


class _SpeechInterval(NamedTuple):
    start: float
    end: float
    segment_index: int


class Diarizer:
    """Chunks must arrive in time order. `speaker_count` may be changed at any time."""

    def __init__(self, embedder: SpeakerEmbedder, speaker_count: int | None = None) -> None:
        self.speaker_count = speaker_count
        self._embedder = embedder
        self._clusterer = OnlineClusterer(get_clustering_config(embedder))
        self._intervals: list[_SpeechInterval] = []

    def assign_speakers(self, chunk: SpeechChunk) -> list[SpeechChunk]:
        """Split `chunk` at speaker changes. Each part's `speaker` is a new provisional ID."""
        first_index = self._clusterer.segment_count
        activity = SpeechActivity(chunk)
        boundaries = self._add_segments(chunk.waveform, activity)
        self._add_intervals(chunk.start_sample, activity, boundaries, first_index)
        # Some speakers may not have spoken yet, so `speaker_count` is only a maximum here.
        labels = self._clusterer.get_labels(None)
        if self.speaker_count and labels.max() >= self.speaker_count:
            labels = self._clusterer.get_labels(self.speaker_count)
        lengths = np.diff(boundaries)
        groups = [[*group] for _, group in groupby(range(len(lengths)), labels[first_index:].item)]
        return [
            replace(
                chunk.slice_frames(boundaries[group[0]], boundaries[group[-1] + 1])
                if len(groups) > 1
                else chunk,
                speaker=str(first_index + max(group, key=lengths.item)),
            )
            for group in groups
        ]

    def get_labels(self) -> Mapping[str, str]:
        """Map provisional IDs to speakers. The result is final after the last chunk."""
        labels = self._clusterer.get_labels(self.speaker_count).tolist()
        return {str(index): str(label) for index, label in enumerate(labels)}

    def get_turns(self) -> list[Turn]:
        """Return the turns in time order, with the speakers of `get_labels`."""
        labels = self._clusterer.get_labels(self.speaker_count)
        turns: list[Turn] = []
        for start, end, segment_index in self._intervals:
            speaker = str(labels[segment_index])
            is_same_speaker = turns and turns[-1].speaker == speaker
            is_continued = is_same_speaker and start - turns[-1].end <= MAX_JOIN_GAP_SECONDS
            turns.append(Turn(turns.pop().start if is_continued else start, end, speaker))
        return turns

    def _add_segments(self, waveform: FloatArray, activity: SpeechActivity) -> list[int]:
        """Add the single-speaker segments of a chunk to the clusterer. Return their boundaries."""
        windows, variability = activity.find_windows(), self._clusterer.variability
        embeddings = self._embed_windows(waveform, windows)
        if activity.has_speech:
            is_contiguous = windows[1:, 0] == windows[:-1, 1]
            variability.add_differences(np.diff(embeddings, axis=0)[is_contiguous])
        changes = detect_change_points(embeddings, compute_durations(windows), variability.variance)
        weights = activity.compute_weights(windows)
        sums = np.add.reduceat(embeddings * weights[:, None], changes)
        self._clusterer.add_segments(Clusters(sums, np.add.reduceat(weights, changes)))
        midpoints = np.r_[0, (windows[:-1, 1] + windows[1:, 0]) // 2]
        return [*midpoints[changes].tolist(), activity.frame_count]

    def _embed_windows(self, waveform: FloatArray, windows: IntArray) -> FloatArray:
        parts = (waveform[start:end] for start, end in windows * SAMPLES_PER_FRAME)
        embeddings = np.array([*map(self._embedder.embed_waveform, parts)])
        # Centering removes the offset that all outputs of a model share if it ends in a ReLU.
        return normalize_length(embeddings - embeddings.mean(axis=1, keepdims=True))

    def _add_intervals(
        self, start_sample: int, activity: SpeechActivity, boundaries: list[int], first_index: int
    ) -> None:
        """Record the speech within each segment of a chunk."""
        regions = activity.find_regions(TURN_GAP_FRAMES, TURN_PADDING_FRAMES)
        for index, segment in enumerate(pairwise(boundaries), first_index):
            for frames in np.clip(regions, *segment):
                start, end = (to_seconds(samples=start_sample, frames=frame) for frame in frames)
                if start < end:
                    self._intervals.append(_SpeechInterval(start, end, index))


def create_diarizer(
    acoustic_model: AcousticModel, speakers: Speakers, speaker_model: SpeakerModel
) -> Diarizer:
    """Return a diarizer for one channel. `speakers` is the speaker count, or `auto`."""
    bundle_directory, runtime = acoustic_model.bundle.path, acoustic_model.whisper.runtime
    name = None if speaker_model is None else os.fspath(speaker_model)
    embedder = load_embedder(name, bundle_directory, runtime)
    return Diarizer(embedder, speakers if isinstance(speakers, int) else None)
