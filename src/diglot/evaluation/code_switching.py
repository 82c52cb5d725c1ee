"""Code-switching metrics: switch rate, CMI, M-index and I-index."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from statistics import fmean, median
from typing import Any

from diglot.annotation.results import Segmentation, Transcript
from diglot.annotation.tracks import Tracked, get_track, get_track_labels, group_by_track
from diglot.text.units import is_filler


@dataclass(frozen=True)
class LanguageStatistics:
    seconds: float
    word_count: int
    span_count: int
    median_span_seconds: float

    def to_dict(self) -> dict[str, Any]:
        return {
            "seconds": self.seconds,
            "words": self.word_count,
            "spans": self.span_count,
            "median_span": self.median_span_seconds,
        }


@dataclass(frozen=True)
class MixingMetrics:
    """The indices are computed from non-filler words, and are None for a result without words."""

    duration: float
    languages: Mapping[str, LanguageStatistics]
    switch_count: int
    switches_per_minute: float  # of speech
    cmi: float | None  # Das and Gambäck: the percentage of a segment outside its main language
    m_index: float | None  # Barnett et al.: 0 for one language, 1 for equal proportions
    i_index: float | None  # Guzmán et al.: the fraction of word boundaries that are switches

    def to_dict(self) -> dict[str, Any]:
        """Return the object that `mixing --format json` prints."""
        return {
            "duration": self.duration,
            "languages": {
                code: statistics.to_dict() for code, statistics in self.languages.items()
            },
            "switches": self.switch_count,
            "switches_a_minute": self.switches_per_minute,
            "cmi": self.cmi,
            "m_index": self.m_index,
            "i_index": self.i_index,
        }


def measure_mixing(results: Sequence[Segmentation]) -> MixingMetrics:
    """Return the metrics of `results`, pooled. Word boundaries are counted within each track."""
    durations = defaultdict(list)
    for span in (span for result in results for span in result.spans):
        durations[span.language].append(span.end - span.start)
    # The language of each word, by track and by segment.
    tracks = [
        [[word.language for word in segment.words if not is_filler(word.text)] for segment in track]
        for result in results
        if isinstance(result, Transcript)
        for track in group_by_track(result.segments).values()
    ]
    segments = [segment for track in tracks for segment in track if segment]
    word_counts = Counter(chain.from_iterable(segments))
    is_switch = [
        left != right for track in tracks for left, right in pairwise(chain.from_iterable(track))
    ]
    segment_cmis = [
        100 - 100 * max(Counter(segment).values()) / len(segment) for segment in segments
    ]
    switch_count = sum(len(result.switches) for result in results)
    speech_seconds = sum(map(sum, durations.values()))
    return MixingMetrics(
        duration=round(sum(result.duration for result in results), 3),
        languages={
            code: LanguageStatistics(
                round(sum(values), 3), word_counts[code], len(values), round(median(values), 3)
            )
            for code, values in sorted(durations.items(), key=lambda item: -sum(item[1]))
        },
        switch_count=switch_count,
        switches_per_minute=round(60 * switch_count / speech_seconds, 2) if speech_seconds else 0.0,
        cmi=round(fmean(segment_cmis), 2) if segments else None,
        m_index=_compute_m_index(word_counts) if segments else None,
        i_index=round(fmean(is_switch), 3) if is_switch else None,
    )


def measure_mixing_by_speaker(result: Segmentation) -> dict[str, MixingMetrics]:
    """Return the metrics of each speaker, or of each channel if there are no speaker labels."""
    labels = get_track_labels(result.spans)

    def select_items[T: Tracked](items: Iterable[T], label: str) -> tuple[T, ...]:
        return tuple(item for item in items if labels.get(get_track(item)) == label)

    metrics = {}
    for label in dict.fromkeys(filter(None, labels.values())):
        subset = replace(
            result,
            spans=select_items(result.spans, label),
            switches=select_items(result.switches, label),
        )
        if isinstance(subset, Transcript):
            subset = replace(subset, segments=select_items(subset.segments, label))
        metrics[label] = measure_mixing([subset])
    return metrics


def _compute_m_index(word_counts: Counter[str]) -> float:
    concentration = sum((count / word_counts.total()) ** 2 for count in word_counts.values())
    return round((1 / concentration - 1) / max(len(word_counts) - 1, 1), 3)
