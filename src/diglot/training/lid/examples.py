"""Augmented training examples for language identification."""

import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from diglot.audio.endpointing import read_speech
from diglot.audio.waveform import normalize_rms
from diglot.lid.features import LidFeatureExtractor, LidFeatures
from diglot.manifests.clip import Clip
from diglot.training.data.augmentation import Augmenter, Random
from diglot.training.data.feature_cache import Arrays, cache_examples
from diglot.utils.arrays import FloatArray, shuffle_items
from diglot.utils.time_units import to_frames, to_samples

MIN_WINDOW_SECONDS, MAX_WINDOW_SECONDS = 1.2, 12.0  # the duration is log-uniform
SUBWINDOW_FRAMES = to_frames(2.0)
AUGMENTATION_PROBABILITY = 0.7
FOLD_COUNT = 3
MAX_CORPUS_WEIGHT = 40  # in clips, so that one large corpus does not dominate a language


@dataclass(frozen=True)
class LidExample:
    """The features of one encoder input, and of its consecutive subwindows."""

    language: str
    corpus: str
    fold: int  # folds are speaker-disjoint
    is_open: bool  # whether the corpus has open terms
    features: LidFeatures
    subwindow_features: Sequence[LidFeatures]


def get_speaker_id(clip: Clip) -> str:
    """Return the speaker, or the corpus if speakers are not labeled."""
    return clip.speaker or clip.corpus or str(clip.audio)


def split_windows(item_count: int, window_size: int) -> list[slice]:
    """Split `range(item_count)` into equal windows of about `window_size`."""
    edges = np.linspace(0, item_count, max(round(item_count / window_size), 1) + 1).astype(int)
    return [slice(*pair) for pair in pairwise(edges)]


class LidExampleBuilder:
    def __init__(
        self, extractor: LidFeatureExtractor, augmenter: Augmenter, cache_directory: Path
    ) -> None:
        self._extractor, self._augmenter = extractor, augmenter
        self._cache_directory = cache_directory
        self._read_speech = lru_cache(256)(lambda clip: read_speech(clip.get_audio()))

    def __call__(self, language: str, clips: Sequence[Clip], count: int) -> list[LidExample]:
        """Return `count` examples. The speakers of a corpus have equal weight."""
        corpora: dict[str, list[Clip]] = defaultdict(list)
        for clip in clips:
            corpora[clip.corpus or ""].append(clip)
        names = sorted(corpora)
        groups = [_group_by_speaker(corpora[name]) for name in names]
        weights = np.minimum([len(corpora[name]) for name in names], MAX_CORPUS_WEIGHT)

        def build_example(_: int, random: Random) -> Arrays:
            corpus_index = random.choice(len(names), p=weights / weights.sum())
            group_index = random.integers(len(groups[corpus_index]))
            waveform = self._sample_waveform(groups[corpus_index], int(group_index), random)
            if random.random() < AUGMENTATION_PROBABILITY:
                waveform = self._augmenter(waveform, random)
            source = np.array([corpus_index, group_index % FOLD_COUNT])
            return self._extract_arrays(normalize_rms(waveform)) | {"source": source}

        examples = []
        directory, seed = self._cache_directory / language, zlib.crc32(language.encode())
        for arrays in map(load_file, cache_examples(directory, range(count), build_example, seed)):
            corpus_index, fold = arrays["source"].tolist()
            columns = (arrays[field.name] for field in fields(LidFeatures))
            features, *subwindows = (LidFeatures(*row) for row in zip(*columns, strict=True))
            corpus = names[corpus_index]
            is_open = all(clip.terms == "open" for clip in corpora[corpus])
            examples.append(LidExample(language, corpus, fold, is_open, features, subwindows))
        return examples

    def _sample_waveform(
        self, groups: Sequence[list[Clip]], group_index: int, random: Random
    ) -> FloatArray:
        """Return a random window of one group, extended from its fold if it is too short."""
        seconds = MIN_WINDOW_SECONDS * (MAX_WINDOW_SECONDS / MIN_WINDOW_SECONDS) ** random.random()
        fold = [clip for group in groups[group_index % FOLD_COUNT :: FOLD_COUNT] for clip in group]
        length, speech = to_samples(seconds), np.zeros(0, np.float32)
        for clip in shuffle_items(groups[group_index], random) + shuffle_items(fold, random):
            speech = np.concatenate([speech, self._read_speech(clip)])
            if len(speech) >= length:
                break
        start = random.integers(max(len(speech) - length, 0) + 1)
        return speech[start : start + length]

    def _extract_arrays(self, waveform: FloatArray) -> Arrays:
        """Return each field of `LidFeatures`, with a row for the input and for each subwindow."""
        output = self._extractor.acoustic_model.encode_waveform(waveform)
        subwindows = split_windows(len(output.emissions), SUBWINDOW_FRAMES)
        rows = self._extractor(output, [slice(None), *(subwindows if len(subwindows) > 1 else [])])
        names = (field.name for field in fields(LidFeatures))
        return {name: np.array([getattr(row, name) for row in rows], np.float32) for name in names}


def _group_by_speaker(clips: Sequence[Clip]) -> list[list[Clip]]:
    """Return each speaker's clips, or consecutive blocks if there are too few speakers."""
    speakers: dict[str, list[Clip]] = defaultdict(list)
    for clip in clips:
        speakers[get_speaker_id(clip)].append(clip)
    if len(speakers) >= FOLD_COUNT:
        return [speakers[name] for name in sorted(speakers, key=lambda n: zlib.crc32(n.encode()))]
    edges = [index * len(clips) // FOLD_COUNT for index in range(FOLD_COUNT + 1)]
    return [list(clips[start:end]) for start, end in pairwise(edges) if start < end]
