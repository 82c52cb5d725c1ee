"""The `languages` command."""

import json
from typing import Annotated

from typer import Option

from diglot.cli.options import Listener


def list_languages(
    listener: Listener = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON array.")] = False,
) -> None:
    """List the languages that diglot identifies and transcribes."""
    from diglot.acoustic.bundle import CLASSIFIER_FILENAME, ModelBundle
    from diglot.lid.serialization import load_classifier
    from diglot.text.languages import is_writable, to_name

    prototypes = ModelBundle(listener).read_file(CLASSIFIER_FILENAME, load_classifier).prototypes
    rows = [
        {
            "code": code,
            "name": to_name(code),
            "identified_by": "prototype" if code in prototypes.languages else "whisper",
            "transcribed": is_writable(code),
        }
        for code in dict.fromkeys([*prototypes.languages, *sorted(prototypes.whisper_languages)])
    ]
    if as_json:
        print(json.dumps(rows, ensure_ascii=False))
        return
    from diglot.cli.tables import print_table

    print_table(
        ["Code", "Name", "Identified by", "Transcribed"],
        [[*cells, "yes" if is_written else "no"] for *cells, is_written in map(dict.values, rows)],
    )
