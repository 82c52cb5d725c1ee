"""The `teach` command."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from diglot.cli.options import Listener, NewListener, Threads
from diglot.errors import UsageError

MANIFEST_SUFFIXES = (".json", ".jsonl", ".csv", ".tsv")


def teach(
    sources: Annotated[
        list[Path],
        Argument(metavar="SOURCE", help="Manifests, or directories named after their languages."),
    ],
    output: NewListener,
    language: Annotated[
        str | None,
        Option(metavar="LABEL", help="The language of all the sources: any label."),
    ] = None,
    listener: Listener = None,
    threads: Threads = 0,
) -> None:
    """Add languages to a Listener, from a few minutes of each."""
    from diglot.batch.inputs import find_inputs
    from diglot.manifests.clip import Clip
    from diglot.manifests.read import read_manifest
    from diglot.text.languages import to_codes
    from diglot.training.enroll import enroll_languages

    explicit_codes, clips = to_codes(language) if language else (), []
    for source in sources:
        if source.suffix.lower() in MANIFEST_SUFFIXES or (source / "wav.scp").exists():
            clips += [
                replace(c, languages=explicit_codes or c.languages) for c in read_manifest(source)
            ]
            continue
        if not (explicit_codes or source.is_dir()):
            raise UsageError(f"{source}: give its language with --language")
        codes = explicit_codes or to_codes(source.resolve().name)
        clips += [Clip(Path(found.path), codes) for found in find_inputs([str(source)])]
    summary = enroll_languages(clips, output, listener, threads)
    for code, predictions in summary.confusions.items():
        correct_count, count = predictions.get(code, 0), sum(predictions.values())
        errors = "".join(
            f", {n} classified as {other}" for other, n in predictions.items() if other != code
        )
        print(
            f"{code}: accuracy {correct_count / count:.0%},"
            f" {correct_count} of {count} held-out windows of {summary.seconds:g} s{errors}"
        )
    print(f"Use it with --listener {output}")
