"""Print the results of `evaluate`, as tables or JSON Lines."""

import sys
from collections.abc import Mapping
from dataclasses import asdict
from typing import Literal

from diglot.cli.tables import print_table
from diglot.evaluation.languages import Summary
from diglot.evaluation.report import SPEAKER_MER, Evaluator, Report
from diglot.formats.plain import to_json_line

RATE_HEADING = "% (95% interval)"
LABELS = {
    "mer": "MER",
    "accuracy": "Accuracy",
    "english_kept": "English kept",
    "switch_f1": "Switch F1",
    "switches_on_time": "Switches within 0.25 s",
    "der": "Diarization error rate",
    "missed": "Missed speech",
    "false_alarm": "False alarm",
    "confusion": "Speaker confusion",
    SPEAKER_MER: "Speaker-attributed MER",
}


def print_evaluation(
    evaluators: Mapping[str, Evaluator],
    reports: Mapping[str, Report],
    format: Literal["table", "json"],
) -> None:
    """Print each model's report. With several models, compare each with the first."""
    baseline_name, baseline = next(iter(evaluators.items()))
    is_comparison = len(evaluators) > 1
    for name, evaluator in evaluators.items():
        report = reports[name]
        differences = {} if evaluator is baseline else evaluator.compare_with(baseline)
        if format == "json":
            comparison = {
                "model": name,
                "real_time_factor": evaluator.real_time_factor,
                "difference": {metric: asdict(rate) for metric, rate in differences.items()},
            }
            sys.stdout.write(to_json_line(report.to_dict() | (comparison if is_comparison else {})))
            continue
        prefix = f"{name}: " if is_comparison else ""
        tables = {
            f"Transcripts of {report.clips} clips": report.transcription,
            "Speakers": report.diarization,
        }
        for title, rates in tables.items():
            headers = [
                prefix + title,
                RATE_HEADING,
                "Out of",
                *[f"Minus {baseline_name}"] * bool(differences),
            ]
            rows = [
                [LABELS[metric], rate, rate.count, differences.get(metric)]
                for metric, rate in rates.items()
            ]
            if rows:
                print_table(headers, (row[: len(headers)] for row in rows))
        for summary in report.identification:
            _print_identification(summary)
    if is_comparison and format == "table" and baseline.real_time_factor:
        factors = [(name, evaluator.real_time_factor) for name, evaluator in evaluators.items()]
        print_table(["Model", "Real-time factor"], factors)


def _print_identification(summary: Summary) -> None:
    length = f"{summary.seconds:g} s" if summary.seconds else "whole files"
    print_table(
        [f"Languages, {length}", RATE_HEADING, "Out of"],
        [
            ("Accuracy", summary.accuracy, summary.accuracy.count),
            ("Mandarin, English or other", summary.three_way, summary.three_way.count),
            ("Calibration error", summary.calibration_error, None),
        ],
    )
    print_table(
        ["Reference", "Predictions"],
        [
            (reference, ", ".join(f"{code} {count}" for code, count in predictions.items()))
            for reference, predictions in summary.confusions.items()
        ],
    )
