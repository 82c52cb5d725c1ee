"""The `train` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from diglot.cli.options import Listener, NewListener, require_extra


def train(
    output: NewListener,
    speech: Annotated[
        list[Path] | None,
        Argument(metavar="MANIFEST", help="Speech, with its languages and text."),
    ] = None,
    text: Annotated[
        list[Path] | None,
        Option(
            metavar="FILE",
            help="Sentences, named zh.*, en.* or zh-en.*; to adapt, any text or ARPA. Repeat it.",
        ),
    ] = None,
    adapt: Annotated[
        bool,
        Option("--adapt", help="Start from the packaged Listener, or from --listener."),
    ] = False,
    listener: Listener = None,
    noise: Annotated[
        Path | None, Option(metavar="MANIFEST", help="Noises, music and room responses.")
    ] = None,
    credits: Annotated[
        Path | None, Option(metavar="FILE", help="Markdown to end the model card with.")
    ] = None,
    epochs: Annotated[int, Option(min=1, help="Passes over the augmented speech.")] = 6,
    passes: Annotated[int, Option(min=1, help="Augmented copies of the speech.")] = 1,
    cache: Annotated[
        Path | None, Option(metavar="DIR", help="For features: about 0.5 GB an hour of speech.")
    ] = None,
) -> None:
    """Train a Listener, or adapt one to your text and speech."""
    from diglot.manifests.read import read_manifest
    from diglot.runtime.cache import get_cache_root
    from diglot.utils.text_files import read_text

    with require_extra("train"):
        from diglot.training.adapt import adapt_bundle
        from diglot.training.train import Recipe, train_bundle

    recipe = Recipe(
        speech=[clip for manifest in speech or () for clip in read_manifest(manifest)],
        noises=read_manifest(noise) if noise else [],
        texts=text or (),
        credits=read_text(credits) if credits else "",
        epochs=epochs,
        passes=passes,
    )
    if adapt or listener:
        adapt_bundle(recipe, listener, output)
    else:
        train_bundle(recipe, output, cache or get_cache_root() / "training")
