"""The `evaluate` command."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from diglot.cli.option_groups import RuntimeOptions, SpeakerOptions, expand_option_groups
from diglot.cli.options import Languages, require_extra
from diglot.errors import UsageError
from diglot.options import Method

MIN_WINDOW_SECONDS, MAX_WINDOW_SECONDS = 0.5, 3600


@expand_option_groups
def evaluate(
    *,
    manifest: Annotated[
        Path,
        Argument(
            metavar="MANIFEST",
            help="JSON, CSV or TSV with `audio` and references; or a Kaldi data directory.",
        ),
    ],
    model: Annotated[
        list[str] | None,
        Option(
            "--model",
            "-m",
            metavar="LIST",
            help="The recognizer, or several to compare, such as turbo,small. Default: turbo.",
        ),
    ] = None,
    languages: Languages = None,
    task: Annotated[
        Literal["all", "transcribe", "identify", "diarize"], Option(help="The task to evaluate.")
    ] = "all",
    method: Annotated[Method, Option(help="The identification method.")] = "default",
    seconds: Annotated[
        str | None,
        Option(metavar="LIST", help="Identify windows of these lengths, not files: 5,15,30."),
    ] = None,
    speakers: Annotated[
        str, Option(metavar="auto|N", help="The speaker count, for rows that have `turns`.")
    ] = "auto",
    speaker_model: Annotated[
        str | None, Option(metavar="NAME", help="campplus, builtin or an ONNX file.")
    ] = None,
    plots: Annotated[
        Path | None, Option(metavar="DIR", help="Save plots of the identification results here.")
    ] = None,
    format: Annotated[
        Literal["table", "json"], Option("--format", "-f", help="The output format.")
    ] = "table",
    runtime: RuntimeOptions,
) -> None:
    """Measure error rates against the references in a manifest."""
    from diglot.cli.evaluation_report import print_evaluation
    from diglot.evaluation.report import Evaluator
    from diglot.manifests.read import read_manifest
    from diglot.model import load

    if plots:
        with require_extra("plot"):
            from diglot.evaluation.plots import save_plots
    lengths = _parse_window_lengths(seconds) if seconds else [None]
    speaker_options = SpeakerOptions(speakers, speaker_model=speaker_model).to_arguments()
    clips = read_manifest(manifest)
    evaluators = {
        name: Evaluator(load(name, **runtime.to_arguments()), languages, **speaker_options)
        for name in _parse_model_names(model or ["turbo"])
    }
    first_evaluator = next(iter(evaluators.values()))
    if task != "identify":
        for evaluator in evaluators.values():
            evaluator.score_clips(clips, should_transcribe=task != "diarize")
    if task in ("all", "identify"):
        first_evaluator.identify(clips, lengths, method)
    reports = {name: evaluator.build_report() for name, evaluator in evaluators.items()}
    if not any(next(iter(reports.values())).to_dict().values()):
        raise UsageError(
            f"{manifest}: nothing to measure. Rows need Mandarin or English `text`,"
            " `turns`, or a `language` with enough speech"
        )
    print_evaluation(evaluators, reports, format)
    if plots and first_evaluator.trials:
        save_plots({method: first_evaluator.trials}, plots)
    raise Exit(any(report.failures for report in reports.values()))


def _parse_model_names(values: list[str]) -> list[str]:
    """Split each value at commas, unless it is a directory."""
    names = (
        name.strip()
        for value in values
        for name in ([value] if Path(value).is_dir() else value.split(","))
    )
    return list(dict.fromkeys(names))


def _parse_window_lengths(seconds: str) -> list[float | None]:
    try:
        lengths = [float(part) for part in seconds.split(",")]
    except ValueError:
        lengths = [0]
    if not all(MIN_WINDOW_SECONDS <= length <= MAX_WINDOW_SECONDS for length in lengths):
        raise UsageError(
            f"--seconds must be lengths from {MIN_WINDOW_SECONDS} to {MAX_WINDOW_SECONDS},"
            f" such as 5,15, got {seconds!r}"
        )
    return list(dict.fromkeys(lengths))
