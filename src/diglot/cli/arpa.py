"""The `arpa` command."""

from typing import Annotated, Literal

from typer import Argument, Option

from diglot.cli.options import Listener


def arpa(
    model: Annotated[
        Literal["zh", "en", "pinyin", "mixed"],
        Argument(metavar="MODEL", help="The model to print."),
    ],
    order: Annotated[int, Option(min=1, max=3, help="The highest n-gram order.")] = 3,
    listener: Listener = None,
) -> None:
    """Print one of a Listener's n-gram models in the ARPA format."""
    from diglot.acoustic.bundle import ModelBundle
    from diglot.lm.arpa import to_arpa

    print(*to_arpa(ModelBundle(listener).load_ngram_model(model).truncate_order(order)), sep="\n")
