"""Enrollment of languages in the classifier of a model bundle, from minutes of speech."""

import wave
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from diglot.acoustic.bundle import CLASSIFIER_FILENAME
from diglot.audio.endpointing import detect_speech_chunks
from diglot.audio.recording import Recording
from diglot.errors import UsageError
from diglot.evaluation.languages import Summary
from diglot.evaluation.report import Evaluator
from diglot.lid.serialization import save_classifier
from diglot.manifests.clip import Clip
from diglot.model import load
from diglot.text.languages import (
    CODE_SWITCH_LANGUAGES,
    NO_SPEECH,
    OTHER_LANGUAGE,
    UNKNOWN_LANGUAGE,
    to_name,
)
from diglot.training.data.augmentation import Augmenter
from diglot.training.lid.examples import LidExampleBuilder, get_speaker_id
from diglot.training.model_card import copy_bundle
from diglot.utils.arrays import FloatArray
from diglot.utils.storage import build_new_directory
from diglot.utils.time_units import SAMPLE_RATE

MIN_SPEECH_SECONDS, MAX_SPEECH_SECONDS = 45, 1800  # per language; the excess is ignored
MAX_CLIP_SECONDS = 600
HELD_OUT_FRACTION = 0.2
EXAMPLE_COUNT = 120
TEST_SECONDS = 5.0
RESERVED_LANGUAGES = (*CODE_SWITCH_LANGUAGES, UNKNOWN_LANGUAGE, NO_SPEECH, OTHER_LANGUAGE)


def enroll_languages(
    clips: Sequence[Clip],
    output_directory: Path,
    base_directory: Path | None = None,
    threads: int = 0,
) -> Summary:
    """Write a bundle that adds the languages of `clips`, and evaluate it on held-out speech."""
    model = load("small", listener=base_directory, threads=threads)
    identifier = model.identifier
    test_clips: list[Clip] = []

    def build_bundle(directory: Path) -> None:
        prototypes = identifier.classifier.prototypes
        build_examples = LidExampleBuilder(
            identifier.extract_features, Augmenter([]), Path(temporary_directory)
        )
        parts = {
            language: _split_held_out(
                _write_chunks(language, language_clips, Path(temporary_directory))
            )
            for language, language_clips in _group_by_language(clips).items()
        }
        for language, (training_clips, held_out_clips) in parts.items():
            examples = build_examples(language, training_clips, EXAMPLE_COUNT)
            prototypes = prototypes.enroll_language(language, [each.features for each in examples])
            test_clips.extend(held_out_clips)
        save_classifier(
            replace(identifier.classifier, prototypes=prototypes), directory / CLASSIFIER_FILENAME
        )
        names = ", ".join(f"{to_name(code)} (`{code}`)" for code in parts)
        note = f"`diglot teach` added to `{CLASSIFIER_FILENAME}`, from its user's audio: {names}."
        copy_bundle(identifier.acoustic_model.bundle.path, directory, note)

    with TemporaryDirectory() as temporary_directory:
        build_new_directory(output_directory, build_bundle)
        evaluator = Evaluator(load("small", listener=output_directory, threads=threads))
        evaluator.identify(test_clips, [TEST_SECONDS])
    return Summary.of(evaluator.trials)


def _group_by_language(clips: Sequence[Clip]) -> Mapping[str, list[Clip]]:
    groups: dict[str, list[Clip]] = {}
    for clip in clips:
        if len(clip.languages) != 1:
            raise UsageError(
                f"{clip.audio}: give it one language, in the manifest or by --language"
            )
        if clip.languages[0] in RESERVED_LANGUAGES:
            raise UsageError(f"{clip.audio}: {clip.languages[0]} cannot be taught")
        groups.setdefault(clip.languages[0], []).append(clip)
    return groups


def _write_chunks(
    language: str, clips: Sequence[Clip], temporary_directory: Path
) -> list[tuple[Clip, float]]:
    """Return speech chunks with their durations, so that even one long file can be split."""
    chunks: list[tuple[Clip, float]] = []
    total = 0.0
    for clip in clips:
        limit = min(total + MAX_CLIP_SECONDS, MAX_SPEECH_SECONDS)
        for chunk in detect_speech_chunks(Recording(clip.get_audio())) if total < limit else ():
            path = temporary_directory / f"{language}-{len(chunks)}.wav"
            _write_wav(path, chunk.waveform)
            chunks.append(
                (Clip(path, clip.languages, speaker=get_speaker_id(clip)), chunk.duration)
            )
            if (total := total + chunk.duration) >= limit:
                break
    if total < MIN_SPEECH_SECONDS:
        raise UsageError(
            f"{to_name(language)} has {total:.0f} s of speech, and needs {MIN_SPEECH_SECONDS} s."
            " A few minutes from several speakers is best"
        )
    return chunks


def _write_wav(path: Path, waveform: FloatArray) -> None:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes((waveform.clip(-1, 1) * np.iinfo(np.int16).max).astype(np.int16))


def _split_held_out(chunks: Sequence[tuple[Clip, float]]) -> tuple[list[Clip], list[Clip]]:
    """Hold out the last speakers, or with too few speakers, the end of the speech."""
    chunks = sorted(chunks, key=lambda chunk: get_speaker_id(chunk[0]))
    clips, durations = [clip for clip, _ in chunks], [seconds for _, seconds in chunks]
    split_index = max(
        index
        for index in range(len(clips))
        if sum(durations[index:]) >= HELD_OUT_FRACTION * sum(durations)
    )
    speaker_start = [clip.speaker for clip in clips].index(clips[split_index].speaker)
    if sum(durations[speaker_start:]) <= 2 * HELD_OUT_FRACTION * sum(durations):
        split_index = speaker_start
    return clips[:split_index], clips[split_index:]
