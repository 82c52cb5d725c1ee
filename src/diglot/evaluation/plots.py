"""Lim's figures 3 to 6, for any trials."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from diglot.evaluation.languages import Summary, Trial, count_confusions
from diglot.text.languages import CODE_SWITCH_LANGUAGES, to_name

CONFUSION_SECONDS = 15
SCORES = {"confidence": "C", "cross_entropy": "H"}

type Score = tuple[str, str]  # (language, field of Scores)


def save_plots(systems: Mapping[str, Sequence[Trial]], output_directory: Path) -> None:
    """Draw the first system's scores on its longest windows, and each system's results."""
    output_directory.mkdir(parents=True, exist_ok=True)
    first = next(iter(systems.values()))
    longest = _select_nearest_duration(first, max(trial.seconds or 0 for trial in first))
    by_recognizer = [[(language, score) for score in SCORES] for language in CODE_SWITCH_LANGUAGES]
    by_score = [[(language, score) for language in CODE_SWITCH_LANGUAGES] for score in SCORES]
    figures = {
        "scores-by-recogniser": _plot_scores(longest, by_recognizer),
        "scores-across-recognisers": _plot_scores(longest, by_score),
        "accuracy-by-length": _plot_accuracy(systems),
        "confusion": _plot_confusions(systems),
    }
    for name, figure in figures.items():
        figure.savefig(output_directory / f"{name}.png", dpi=90)


def _select_nearest_duration(trials: Sequence[Trial], seconds: float) -> list[Trial]:
    length = min((trial.seconds for trial in trials), key=lambda each: abs((each or 0) - seconds))
    return [trial for trial in trials if trial.seconds == length]


def _format_duration(trial: Trial) -> str:
    return f"{trial.seconds:g} s" if trial.seconds else "whole files"


def _create_panels(count: int, width: float, height: float) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(width * count, height), layout="constrained")
    return figure, [figure.add_subplot(1, count, index + 1) for index in range(count)]


def _plot_scores(trials: Sequence[Trial], pairs: Sequence[Sequence[Score]]) -> Figure:
    figure, panels = _create_panels(len(pairs), 5, 4.5)
    reference = sorted({trial.reference for trial in trials})
    for panel, axes in zip(panels, pairs, strict=True):
        for languages, marker in zip(reference, cycle("os^vD<>PX"), strict=False):
            selected = [trial.scores for trial in trials if trial.reference == languages]
            x, y = ([getattr(each[code], score) for each in selected] for code, score in axes)
            panel.scatter(x, y, s=16, marker=marker, alpha=0.7, label="+".join(languages))
        x_label, y_label = (f"{SCORES[score]}, {to_name(code)} recognizer" for code, score in axes)
        panel.set(xlabel=x_label, ylabel=y_label, title=_format_duration(trials[0]))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right upper")
    return figure


def _plot_accuracy(systems: Mapping[str, Sequence[Trial]]) -> Figure:
    figure, (panel,) = _create_panels(1, 6, 4)
    for name, trials in systems.items():
        lengths = sorted({trial.seconds or 0 for trial in trials})
        rates = [
            Summary.of(_select_nearest_duration(trials, length)).three_way for length in lengths
        ]
        panel.plot(lengths, [rate.value for rate in rates], marker="o", label=name)
        panel.fill_between(lengths, [r.low for r in rates], [r.high for r in rates], alpha=0.2)
    panel.set(xlabel="Seconds of speech", ylabel="Three-way accuracy (%)")
    panel.legend()
    return figure


def _plot_confusions(systems: Mapping[str, Sequence[Trial]]) -> Figure:
    figure, panels = _create_panels(len(systems), 5, 4.5)
    for panel, (name, trials) in zip(panels, systems.items(), strict=True):
        selected = _select_nearest_duration(trials, CONFUSION_SECONDS)
        table = count_confusions(selected)
        predictions = sorted({prediction for row in table.values() for prediction in row})
        counts = np.array(
            [[row.get(prediction, 0) for prediction in predictions] for row in table.values()]
        )
        percentages = 100 * counts / counts.sum(axis=1, keepdims=True)
        panel.imshow(percentages, cmap="Blues", vmin=0, vmax=180, aspect="auto")
        for row, column in np.argwhere(counts).tolist():
            panel.text(column, row, f"{percentages[row, column]:.0f}", ha="center", va="center")
        panel.set_xticks(range(len(predictions)), predictions)
        panel.set_yticks(range(len(table)), list(table))
        panel.set(
            xlabel="Predicted (%)",
            ylabel="Reference",
            title=f"{name}, {_format_duration(selected[0])}",
        )
    return figure
