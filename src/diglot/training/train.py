"""Train every file of a model bundle from speech, noise and text."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from diglot.acoustic.bundle import (
    FORMAT_VERSION,
    HEADS_FILENAME,
    METADATA_FILENAME,
    MODEL_CARD_FILENAME,
    ModelBundle,
    get_ngram_filename,
)
from diglot.acoustic.emissions import BACKBONE
from diglot.acoustic.model import AcousticModel
from diglot.acoustic.speaker_head import SPEAKER_HEAD_FILENAME
from diglot.errors import UsageError
from diglot.manifests.clip import Clip
from diglot.runtime.sessions import RuntimeConfig
from diglot.text.languages import CODE_SWITCH_LANGUAGES
from diglot.training.acoustic.schedule import train_frame_heads
from diglot.training.data.augmentation import Augmenter
from diglot.training.data.features import compute_feature_statistics
from diglot.training.data.training_set import TrainingSetBuilder
from diglot.training.data.utterances import is_transcribed
from diglot.training.language_models import estimate_bundle_models
from diglot.training.lid.train import train_lid_models
from diglot.training.model_card import write_model_card
from diglot.training.speakers.train import train_speaker_head
from diglot.utils.console import stderr
from diglot.utils.fingerprints import compute_fingerprint
from diglot.utils.storage import build_directory_once, build_new_directory
from diglot.whisper.checkpoint import GRAPH_VERSION, Checkpoint

MIN_OTHER_LANGUAGES = 2  # for leave-one-language-out calibration


@dataclass(frozen=True)
class Recipe:
    """The data and settings of a training run."""

    speech: Sequence[Clip]
    noises: Sequence[Clip]
    texts: Sequence[Path]
    credits: str  # Markdown for the model card
    epochs: int
    passes: int  # augmented copies of the speech


def train_bundle(recipe: Recipe, output_directory: Path, cache_root: Path) -> None:
    """Write a model bundle. An interrupted run resumes from the files under `cache_root`."""
    _validate_recipe(recipe)
    data_cache = cache_root / compute_data_fingerprint(recipe)
    recipe_cache = data_cache / compute_fingerprint([recipe.epochs, recipe.passes], recipe.texts)
    whisper, augmenter = Checkpoint(BACKBONE, RuntimeConfig(threads=1)), Augmenter(recipe.noises)
    transcribed = list(filter(is_transcribed, recipe.speech))

    def train_acoustic_model(directory: Path) -> None:
        stderr.print("Estimating n-grams")
        for name, ngram_model in estimate_bundle_models(recipe.texts).items():
            ngram_model.save(directory / get_ngram_filename(name))
        stderr.print("Training the frame heads")
        statistics = compute_feature_statistics(whisper.encoder, data_cache, transcribed)
        builder = TrainingSetBuilder(whisper.encoder, augmenter, data_cache, statistics)
        graph, priors = train_frame_heads(
            builder, transcribed, data_cache, recipe.epochs, recipe.passes
        )
        (directory / HEADS_FILENAME).write_bytes(graph)
        metadata = {"format_version": FORMAT_VERSION, "phone_priors": priors.tolist()}
        (directory / METADATA_FILENAME).write_text(json.dumps(metadata, indent=1) + "\n")

    def build_bundle(directory: Path) -> None:
        acoustic_directory = build_directory_once(recipe_cache / "acoustic", train_acoustic_model)
        shutil.copytree(acoustic_directory, directory, dirs_exist_ok=True)
        stderr.print("Fitting the language classifiers")
        acoustic_model = AcousticModel(whisper, ModelBundle(directory))
        languages = train_lid_models(
            acoustic_model, recipe.speech, augmenter, recipe_cache / "languages", directory
        )
        stderr.print("Fitting the speaker head")
        speaker_head_path = directory / SPEAKER_HEAD_FILENAME
        train_speaker_head(recipe.speech, augmenter, data_cache / "speakers", speaker_head_path)
        write_model_card(directory / MODEL_CARD_FILENAME, recipe.speech, languages, recipe.credits)

    build_new_directory(output_directory, build_bundle)


def compute_data_fingerprint(recipe: Recipe) -> str:
    """Return the key of the cached features, which depend on the audio and the encoder's graph."""
    clips = [*recipe.speech, *recipe.noises]
    settings = [GRAPH_VERSION, recipe.speech, recipe.noises]
    return compute_fingerprint(settings, [clip.audio for clip in clips])


def _validate_recipe(recipe: Recipe) -> None:
    for path in (*(clip.audio for clip in (*recipe.speech, *recipe.noises)), *recipe.texts):
        if not path.is_file():
            raise UsageError(f"{path}: no such file")
    transcribed_languages = {clip.languages for clip in recipe.speech if is_transcribed(clip)}
    if not all((language,) in transcribed_languages for language in CODE_SWITCH_LANGUAGES):
        raise UsageError("training requires clips with `text` in both `zh` and `en`")
    languages = {clip.languages[0] for clip in recipe.speech if clip.languages}
    if (other_count := len(languages - set(CODE_SWITCH_LANGUAGES))) < MIN_OTHER_LANGUAGES:
        raise UsageError(
            f"training requires speech in at least {MIN_OTHER_LANGUAGES} languages"
            f" besides `zh` and `en`, got {other_count}"
        )
