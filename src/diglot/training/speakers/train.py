"""Train the built-in speaker head on simulated conversations."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from diglot.acoustic.speaker_head import SpeakerFeatureExtractor
from diglot.manifests.clip import Clip
from diglot.runtime.sessions import RuntimeConfig
from diglot.training.data.augmentation import Augmenter, Random
from diglot.training.data.feature_cache import Arrays, cache_examples
from diglot.training.speakers.lda import fit_projection
from diglot.training.speakers.simulation import (
    SPEAKERS_PER_SESSION,
    TURNS_PER_SPEAKER,
    Session,
    plan_sessions,
    simulate_session,
)
from diglot.utils.arrays import FloatArray
from diglot.utils.time_units import to_frames

SESSION_COUNT = 620
BLOCK_FRAMES = to_frames(0.4)
MIN_SPEAKERS = 100  # with fewer, the packaged head generalizes better


def train_speaker_head(
    clips: Sequence[Clip], augmenter: Augmenter, cache_directory: Path, output_path: Path
) -> None:
    """Write the head to `output_path`, unless `clips` has fewer than `MIN_SPEAKERS` speakers."""
    clips = [clip for clip in clips if clip.speaker and clip.terms == "open"]
    if len({clip.speaker for clip in clips}) < MIN_SPEAKERS:
        return
    extractor = SpeakerFeatureExtractor(RuntimeConfig(threads=1))

    def encode_session(session: Session, random: Random) -> Arrays:
        turns = simulate_session(session, augmenter, random)
        return pool_turns([*map(extractor.extract_features, turns)])

    sessions = plan_sessions(clips, SESSION_COUNT)
    paths = cache_examples(cache_directory, sessions, encode_session, seed=0)
    fit_speaker_head(sessions, [*map(load_file, paths)], output_path)


def pool_turns(turns: Sequence[FloatArray]) -> Arrays:
    """Return the mean features of each of a session's `turns`, and its blocks' residuals."""
    means = np.array([features.mean(axis=0) for features in turns])
    residuals = [
        block.mean(axis=0) - mean
        for features, mean in zip(turns, means, strict=True)
        for block in np.array_split(features, max(round(len(features) / BLOCK_FRAMES), 1))
    ]
    return {
        "turns": means.reshape(SPEAKERS_PER_SESSION, TURNS_PER_SPEAKER, -1),
        "block_residuals": np.array(residuals),
    }


def fit_speaker_head(
    sessions: Sequence[Session], examples: Sequence[Arrays], output_path: Path
) -> None:
    """Fit the projection to `examples`, which are the pooled turns of each of `sessions`."""
    mean, projection = fit_projection(
        np.array([example["turns"] for example in examples]),
        np.concatenate([example["block_residuals"] for example in examples]),
        ["+".join(speaker.clips[0].languages) for session in sessions for speaker in session],
    )
    projection = np.ascontiguousarray(projection / np.abs(projection).max(), np.float16)
    save_file({"mean": mean, "projection": projection}, output_path)
