"""Send results to a sink, report warnings and errors, and track the exit status."""

from collections.abc import Sequence

from diglot.annotation.results import Result
from diglot.batch.failures import Outcome, isolate_failure
from diglot.batch.inputs import Input
from diglot.cli.sinks import Sink
from diglot.cli.terminal import Terminal
from diglot.errors import DiglotError, OutputError
from diglot.utils.console import report_error, report_warning, stderr


class ResultWriter:
    def __init__(self, terminal: Terminal, sink: Sink) -> None:
        self._terminal, self._sink = terminal, sink
        self.exit_status = 0

    def select_pending(self, inputs: Sequence[Input]) -> list[Input]:
        """Return the inputs that need processing, and report those whose output is protected."""
        pending, finished_count = [], 0
        for source in inputs:
            try:
                if self._sink.is_finished(source):
                    finished_count += 1
                    self._terminal.finish_file()
                else:
                    pending.append(source)
            except OutputError as error:
                self.write_outcome(source, error)
        if finished_count:
            stderr.print(
                f"{finished_count} of {len(inputs)} already done. --overwrite redoes them."
            )
        return pending

    def write_outcome(self, source: Input, outcome: Outcome) -> None:
        if isinstance(outcome, Result):
            for warning in outcome.warnings:
                report_warning(f"{source.path}: {warning}")
            try:
                with isolate_failure(source.path):
                    self._sink.write_result(source, outcome)
            except DiglotError as error:
                outcome = error
        if isinstance(outcome, DiglotError):
            self.exit_status = 1
            report_error(outcome)
            self._sink.write_error(source, outcome)
        self._terminal.finish_file()
