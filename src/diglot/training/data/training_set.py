"""The training examples of the frame heads."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from diglot.acoustic.emissions import ENCODER_LAYERS, SILENCE_INDEX
from diglot.acoustic.heads import FrameHeads
from diglot.alignment.words import align_words
from diglot.manifests.clip import Clip
from diglot.training.data.augmentation import Augmenter, Random
from diglot.training.data.feature_cache import Arrays, cache_examples
from diglot.training.data.features import FeatureStatistics, encode_example
from diglot.training.data.splicing import AlignedClip, Splicer, compute_average_spectrum
from diglot.training.data.utterances import LabeledUtterance, get_clip_words
from diglot.utils.time_units import SAMPLES_PER_FRAME, to_frames
from diglot.whisper.encoder import Encoder

MIN_EXAMPLE_FRAMES = to_frames(0.4)
MAX_GROUP_FRAMES = to_frames(19.5)


class TrainingSetBuilder:
    """Each `build_` method returns the cache files of one kind of augmented example."""

    def __init__(
        self,
        encoder: Encoder,
        augmenter: Augmenter,
        cache_directory: Path,
        statistics: FeatureStatistics,
    ) -> None:
        self.statistics = statistics
        self._encoder, self._augmenter, self._directory = encoder, augmenter, cache_directory

    def build_sentences(self, name: str, clips: Sequence[Clip], seed: int) -> list[Path]:
        """Concatenate `clips` in random groups of one to four, in any mix of languages."""
        random = np.random.default_rng(seed)
        cuts = np.cumsum(random.choice([1, 2, 3, 4], len(clips), p=[0.35, 0.35, 0.2, 0.1]))
        partitions = np.split(random.permutation(len(clips)), cuts[cuts < len(clips)])
        groups = [indices.tolist() for indices in partitions if len(indices)]

        def build_example(group: Sequence[int], random: Random) -> Arrays:
            parts = [LabeledUtterance.read(clips[index]).trim(random) for index in group]
            while len(parts) > 1 and sum(len(part.labels) for part in parts) > MAX_GROUP_FRAMES:
                parts.pop()
            return self._encode_utterance(LabeledUtterance.join(parts), random)

        return cache_examples(self._directory / f"{name}-{seed}", groups, build_example, seed)

    def build_noises(self, count: int) -> list[Path]:
        """Label `count` excerpts of noise or music as silence."""

        def build_example(_: int, random: Random) -> Arrays:
            frame_count = int(random.integers(to_frames(1), to_frames(7)))
            noise = self._augmenter.sample_noise(frame_count * SAMPLES_PER_FRAME, random)
            utterance = LabeledUtterance(noise, np.full(frame_count, SILENCE_INDEX), ())
            return self._encode_utterance(utterance, random)

        return cache_examples(self._directory / "noises", range(count), build_example, seed=0)

    def build_splices(self, clips: Sequence[Clip], heads: FrameHeads, count: int) -> list[Path]:
        """Force-align `clips` with `heads`. Splice `count` sentences, and half as many phrases."""

        def align_clip(clip: Clip, _: Random) -> Arrays:
            utterance = LabeledUtterance.read(clip)
            emissions = heads(
                self._encoder.encode_features(utterance.samples, ENCODER_LAYERS).layers
            )
            return {
                "word_boundaries": np.array(align_words(get_clip_words(clip), emissions)),
                "spectrum_db": compute_average_spectrum(utterance),
            }

        def build_example(sample: Callable[[Random], LabeledUtterance], random: Random) -> Arrays:
            return self._encode_utterance(sample(random), random)

        paths = cache_examples(self._directory / "alignments", clips, align_clip, seed=0)
        splicer = Splicer(
            [
                AlignedClip(clip, arrays["word_boundaries"].tolist(), arrays["spectrum_db"])
                for clip, arrays in zip(clips, map(load_file, paths), strict=True)
            ]
        )
        sentences = [splicer.sample_sentence] * count
        phrases = [splicer.sample_phrase] * (count // 2)
        return [
            *cache_examples(self._directory / "splices", sentences, build_example, seed=0),
            *cache_examples(self._directory / "phrases", phrases, build_example, seed=1),
        ]

    def _encode_utterance(self, utterance: LabeledUtterance, random: Random) -> Arrays:
        padding_frames = max(MIN_EXAMPLE_FRAMES - len(utterance.labels), 0)
        padded = LabeledUtterance.join([utterance, LabeledUtterance.silence(padding_frames)])
        augmented = padded.augment(self._augmenter, random)
        return encode_example(augmented, self._encoder, self.statistics)
