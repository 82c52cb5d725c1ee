"""Print the results of `mixing`, as tables, JSON Lines or CSV."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import astuple
from pathlib import Path
from typing import Literal, NamedTuple

from diglot.annotation.results import Segmentation
from diglot.cli.tables import print_table
from diglot.evaluation.code_switching import (
    LanguageStatistics,
    MixingMetrics,
    measure_mixing,
    measure_mixing_by_speaker,
)
from diglot.formats.plain import to_json_line
from diglot.formats.tables import Row, format_csv

POOLED_NAME = "all"


class MixingRow(NamedTuple):
    audio: str | None  # None for the pooled row
    speaker: str | None  # None for a whole recording
    metrics: MixingMetrics

    @property
    def name(self) -> str:
        name = Path(self.audio).name if self.audio else POOLED_NAME
        return f"{name} ({self.speaker})" if self.speaker else name


def print_mixing_report(
    results: Sequence[Segmentation], format: Literal["table", "json", "csv"]
) -> None:
    """Print the metrics of each result and of each of its speakers, then of all results pooled."""
    groups = [
        [
            MixingRow(result.audio, None, measure_mixing([result])),
            *(MixingRow(result.audio, *item) for item in measure_mixing_by_speaker(result).items()),
        ]
        for result in results
    ]
    if len(results) > 1:
        groups.append([MixingRow(None, None, measure_mixing(results))])
    rows = [row for group in groups for row in group]
    if format == "table":
        _print_mixing_tables(rows)
    elif format == "csv":
        sys.stdout.write(format_csv(_build_csv_rows(rows)))
    else:
        for (audio, _, metrics), *speaker_rows in groups:
            speakers = {row.speaker: row.metrics.to_dict() for row in speaker_rows}
            optional = {"speakers": speakers} if speakers else {}
            sys.stdout.write(to_json_line({"audio": audio, **metrics.to_dict(), **optional}))


def _build_csv_rows(rows: Sequence[MixingRow]) -> Iterator[Row]:
    """Yield a header and one row each, with a group of columns per language."""
    codes = dict.fromkeys(code for row in rows for code in row.metrics.languages)
    for index, (audio, speaker, metrics) in enumerate(rows):
        cells = {"audio": audio or POOLED_NAME, "speaker": speaker} | metrics.to_dict()
        del cells["languages"]
        for code in codes:
            statistics = metrics.languages.get(code, LanguageStatistics(0, 0, 0, 0))
            cells |= {f"{code}_{key}": value for key, value in statistics.to_dict().items()}
        if index == 0:
            yield list(cells)
        yield list(cells.values())


def _print_mixing_tables(rows: Sequence[MixingRow]) -> None:
    language_rows, index_rows = [], []
    for row in rows:
        for code, statistics in row.metrics.languages.items():
            seconds, *span_statistics = astuple(statistics)
            language_rows.append([row.name, code, f"{seconds:.1f}", *span_statistics])
        _duration, _languages, *indices = astuple(row.metrics)
        index_rows.append([row.name, *indices])
    print_table(["File", "Language", "Seconds", "Words", "Spans", "Median span (s)"], language_rows)
    print_table(["File", "Switches", "Per minute", "CMI", "M-index", "I-index"], index_rows)
