"""Viterbi training of the monophone HMM that places phone boundaries."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from diglot.acoustic.emissions import Emissions
from diglot.acoustic.model import AcousticModel
from diglot.alignment.boundaries import (
    HOPS_PER_FRAME,
    SILENCE_STATE,
    STATE_COUNT,
    STATES_PER_PHONE,
    BoundaryModel,
    compute_features,
    get_first_state,
)
from diglot.alignment.tokenization import split_transcript
from diglot.alignment.words import WordPronunciation, find_spikes, force_align_words
from diglot.audio.endpointing import detect_speech_chunks
from diglot.audio.recording import Recording
from diglot.manifests.clip import Clip
from diglot.training.data.utterances import is_transcribed
from diglot.utils.arrays import FloatArray, IntArray

ITERATION_COUNT = 3
PRIOR_HOPS = 20  # the weight of the global mean and variance in each state's


class TrainingExample(NamedTuple):
    pronunciations: Sequence[WordPronunciation]
    emissions: Emissions
    waveform: FloatArray


def create_examples(
    clips: Iterable[Clip], acoustic_model: AcousticModel
) -> Iterator[TrainingExample]:
    """Yield an example for each transcribed clip that is one chunk of speech."""
    for clip in filter(is_transcribed, clips):
        chunks = list(detect_speech_chunks(Recording(clip.get_audio())))
        if len(chunks) == 1:
            pronunciations = [word.candidates[0] for word in split_transcript(clip.text or "")]
            emissions = acoustic_model.encode_waveform(chunks[0].waveform).emissions
            yield TrainingExample(pronunciations, emissions, chunks[0].waveform)


def train_boundary_model(
    examples: Sequence[TrainingExample], iteration_count: int = ITERATION_COUNT
) -> BoundaryModel:
    """Start from the CTC alignment, then alternate estimation and alignment. No times are given."""
    features = [compute_features(each.waveform, each.emissions) for each in examples]
    spikes = [find_spikes(each.pronunciations, each.emissions) for each in examples]
    stacked = np.concatenate(features)
    model = _estimate_gaussians(stacked, np.concatenate(list(map(_label_from_spikes, examples))))
    for _ in range(iteration_count):
        labels = []
        for example, example_spikes, hops in zip(examples, spikes, features, strict=True):
            states, starts = model.align_states(
                example.pronunciations, example_spikes, example.emissions, hops
            )
            labels.append(np.repeat(states, np.diff([*starts, len(hops)])))
        model = _estimate_gaussians(stacked, np.concatenate(labels))
    return model


def _label_from_spikes(example: TrainingExample) -> IntArray:
    """Return each hop's state, with each phone's interval divided equally among its states."""
    labels = np.full(len(example.emissions) * HOPS_PER_FRAME, SILENCE_STATE)
    for alignment in force_align_words(example.pronunciations, example.emissions):
        hops = (round(frame * HOPS_PER_FRAME) for frame in alignment.boundaries)
        for phone, (start, end) in zip(alignment.pronunciation, pairwise(hops), strict=True):
            offsets = np.linspace(0, STATES_PER_PHONE, end - start, endpoint=False).astype(int)
            labels[start:end] = get_first_state(phone) + offsets
    return labels


def _estimate_gaussians(features: FloatArray, labels: IntArray) -> BoundaryModel:
    counts = np.bincount(labels, minlength=STATE_COUNT)[:, None] + PRIOR_HOPS

    def compute_state_means(values: FloatArray) -> FloatArray:
        sums = np.stack([np.bincount(labels, column, STATE_COUNT) for column in values.T], axis=1)
        means: FloatArray = (sums + PRIOR_HOPS * values.mean(axis=0)) / counts
        return means

    means = compute_state_means(features)
    return BoundaryModel(means, compute_state_means(features**2) - means**2)
