"""The `mixing` command."""

from dataclasses import replace
from typing import Annotated, Literal

from typer import Exit, Option

from diglot.cli.options import SavedFiles, Tier
from diglot.errors import DiglotError


def mixing(
    files: SavedFiles,
    format: Annotated[
        Literal["table", "json", "csv"], Option("--format", "-f", help="The output format.")
    ] = "table",
    tier: Tier = None,
) -> None:
    """Measure code-switching per recording, per speaker and pooled."""
    from diglot.batch.saved import SavedResultReader
    from diglot.batch.saved_files import find_saved_inputs, select_corrected_inputs
    from diglot.cli.mixing_report import print_mixing_report
    from diglot.utils.console import report_error, report_warning

    reader = SavedResultReader(tier)
    inputs = select_corrected_inputs(find_saved_inputs(files, reader.ledgers), reader.ledgers)
    results, exit_status = [], 0
    for source, outcome in reader.read_results(inputs):
        if isinstance(outcome, DiglotError):
            report_error(outcome)
            exit_status = 1
        else:
            for warning in outcome.warnings:
                report_warning(f"{source.path}: {warning}")
            results.append(replace(outcome, audio=outcome.audio or source.path))
    print_mixing_report(results, format)
    raise Exit(exit_status)
