"""Adapt a model bundle to a user's text and speech, without its original training data."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from scipy.io import wavfile

from diglot.acoustic.bundle import HEADS_FILENAME, get_ngram_filename
from diglot.audio.recording import read_waveform
from diglot.errors import UsageError
from diglot.lm.arpa import read_arpa
from diglot.lm.estimation import estimate_ngram_model
from diglot.lm.interpolation import interpolate_models
from diglot.lm.ngrams import NGramModel
from diglot.manifests.clip import Clip
from diglot.model import Model, load
from diglot.text.languages import CODE_SWITCH_LANGUAGES
from diglot.text.numbers import verbalize_numbers
from diglot.training.acoustic.optimization import evaluate_heads, fit_heads
from diglot.training.acoustic.serialization import export_heads, import_heads
from diglot.training.data.augmentation import Augmenter
from diglot.training.data.training_set import TrainingSetBuilder
from diglot.training.language_models import read_sentences, to_units
from diglot.training.model_card import copy_bundle
from diglot.training.train import Recipe
from diglot.utils.console import stderr, track_progress
from diglot.utils.storage import build_new_directory
from diglot.utils.time_units import SAMPLE_RATE, to_samples

# The adapted model's weight in its interpolation with the base, which limits forgetting.
ADAPTATION_WEIGHT = 0.5
MAX_LEARNING_RATE = 5e-4
MAX_VOCABULARY_SIZE = 100_000
SENTENCE_MARGIN_SAMPLES = to_samples(0.04)
VALIDATION_STRIDE = 8  # every eighth sentence is held out


def adapt_bundle(recipe: Recipe, base_directory: Path | None, output_directory: Path) -> None:
    """Copy a bundle, adapting `mixed` to `recipe.texts` and the heads to `recipe.speech`."""
    if not (recipe.texts or recipe.speech):
        raise UsageError("--adapt requires a speech manifest or --text")
    model = load("small", listener=base_directory, threads=1)
    bundle = model.identifier.acoustic_model.bundle

    def build_bundle(directory: Path) -> None:
        filenames = []
        if user_models := [_load_ngram_model(path) for path in recipe.texts]:
            user_weights = [ADAPTATION_WEIGHT / len(user_models)] * len(user_models)
            interpolated = interpolate_models(
                [bundle.load_ngram_model("mixed"), *user_models],
                [1 - ADAPTATION_WEIGHT, *user_weights],
            )
            filenames.append(get_ngram_filename("mixed"))
            interpolated.save(directory / filenames[-1])
        if recipe.speech:
            filenames.append(HEADS_FILENAME)
            with TemporaryDirectory() as temporary_directory:
                graph = _adapt_heads(model, recipe, Path(temporary_directory))
            (directory / HEADS_FILENAME).write_bytes(graph)
        note = f"`diglot train --adapt` fitted {' and '.join(filenames)} to its user's data."
        copy_bundle(bundle.path, directory, f"{note}\n{recipe.credits}".strip())

    build_new_directory(output_directory, build_bundle)


def _load_ngram_model(path: Path) -> NGramModel:
    """Read an ARPA file, or estimate a trigram model from a text file."""
    if ".arpa" in path.name.lower():
        return read_arpa(path)
    if not (sentences := read_sentences(path)):
        raise UsageError(f"{path}: the text has no Mandarin or English words")
    return estimate_ngram_model(list(map(to_units, sentences)), 3, MAX_VOCABULARY_SIZE, 1)


def _adapt_heads(model: Model, recipe: Recipe, cache_directory: Path) -> bytes:
    acoustic_model = model.identifier.acoustic_model
    sentences = list(_extract_sentences(model, recipe.speech, cache_directory))
    if len(sentences) < VALIDATION_STRIDE:
        raise UsageError(
            f"adaptation requires at least {VALIDATION_STRIDE} sentences of speech,"
            f" got {len(sentences)}"
        )
    network, statistics = acoustic_model.bundle.read_file(HEADS_FILENAME, import_heads)
    encoder, augmenter = acoustic_model.whisper.encoder, Augmenter(recipe.noises)
    builder = TrainingSetBuilder(encoder, augmenter, cache_directory, statistics)
    validation_paths = builder.build_sentences("validation", sentences[::VALIDATION_STRIDE], seed=0)
    del sentences[::VALIDATION_STRIDE]
    train_paths = [
        path
        for seed in range(recipe.passes)
        for path in builder.build_sentences("speech", sentences, seed)
    ]
    stderr.print(f"Before: {evaluate_heads(network, validation_paths)} on held-out sentences")
    base_parameters = [parameter.detach().clone() for parameter in network.parameters()]
    checkpoint_path = cache_directory / "checkpoint.pt"
    fit_heads(network, train_paths, [], recipe.epochs, checkpoint_path, MAX_LEARNING_RATE)
    with torch.no_grad():
        for parameter, base_parameter in zip(network.parameters(), base_parameters, strict=True):
            parameter.lerp_(base_parameter, 1 - ADAPTATION_WEIGHT)
    stderr.print(f"After: {evaluate_heads(network, validation_paths)} on held-out sentences")
    return export_heads(network, statistics)


def _extract_sentences(model: Model, clips: Sequence[Clip], directory: Path) -> Iterator[Clip]:
    """Force-align each clip, and write its sentences to `directory` as clips with word times."""
    for clip in clips:
        is_supported = set(clip.languages) <= set(CODE_SWITCH_LANGUAGES)
        if not (clip.text and is_supported and clip.terms == "open"):
            raise UsageError(
                f"{clip.audio}: adaptation requires Mandarin or English `text`, and open `terms`"
            )
    for index, clip in enumerate(track_progress(clips, "Aligning")):
        waveform = read_waveform(clip.get_audio())
        for segment in model.align(clip.get_audio(), verbalize_numbers(clip.text or "")).segments:
            path = directory / f"{index}-{segment.start}.wav"
            start_sample = max(to_samples(segment.start) - SENTENCE_MARGIN_SAMPLES, 0)
            end_sample = to_samples(segment.end) + SENTENCE_MARGIN_SAMPLES
            wavfile.write(path, SAMPLE_RATE, waveform[start_sample:end_sample])
            offset = start_sample / SAMPLE_RATE
            words = tuple(
                replace(word, start=word.start - offset, end=word.end - offset)
                for word in segment.words
            )
            yield Clip(path, CODE_SWITCH_LANGUAGES, segment.text, words)
