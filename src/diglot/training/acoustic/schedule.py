"""The two training stages of the frame heads."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file

from diglot.acoustic.heads import FrameHeads
from diglot.manifests.clip import Clip
from diglot.runtime.sessions import RuntimeConfig
from diglot.text.languages import CODE_SWITCH_LANGUAGES
from diglot.training.acoustic.network import HeadsNetwork
from diglot.training.acoustic.optimization import fit_heads
from diglot.training.acoustic.serialization import export_heads
from diglot.training.data.features import QUANTIZATION_STEPS
from diglot.training.data.split import is_held_out_speaker
from diglot.training.data.training_set import TrainingSetBuilder
from diglot.utils.arrays import FloatArray

NOISES_PER_CLIP = 0.02
SPLICES_PER_CLIP = 0.25
MIXED_PASS_COUNT = 3  # oversamples code-switched speech, which is scarce
MAX_PRIOR_EXAMPLES = 300


def train_frame_heads(
    builder: TrainingSetBuilder,
    clips: Sequence[Clip],
    cache_directory: Path,
    epoch_count: int,
    pass_count: int,
) -> tuple[bytes, FloatArray]:
    """Return the heads as an ONNX graph, and the prior probability of each phone.

    The first stage trains for one epoch on monolingual sentences, which suffices for forced
    alignment. The second adds speech spliced at the aligned word boundaries, and code-switched
    speech. The sentences are encoded `pass_count` times, with different augmentation.
    """
    monolingual = [clip for clip in clips if not clip.words and not is_held_out_speaker(clip)]
    mixed = [clip for clip in clips if clip.words]
    held_out = list(filter(is_held_out_speaker, clips))
    validation_paths = builder.build_sentences("validation", held_out, seed=1)
    paths = builder.build_sentences("monolingual", monolingual, seed=1)
    paths += builder.build_noises(round(NOISES_PER_CLIP * len(monolingual)))
    torch.manual_seed(0)
    network = HeadsNetwork(len(builder.statistics.mean))
    fit_heads(network, paths, validation_paths, 1, cache_directory / "stage1.pt")

    aligner = FrameHeads(export_heads(network, builder.statistics), RuntimeConfig(threads=1))
    splice_count = round(SPLICES_PER_CLIP * len(monolingual))
    splice_sources = [
        source
        for language in CODE_SWITCH_LANGUAGES
        for source in [clip for clip in monolingual if clip.languages == (language,)][::4]
    ]
    paths += builder.build_splices(splice_sources, aligner, splice_count)
    for seed in range(2, pass_count + 1):
        paths += builder.build_sentences("monolingual", monolingual, seed)
    for seed in range(MIXED_PASS_COUNT):
        paths += builder.build_sentences("mixed", mixed, seed)
    checkpoint_path = cache_directory / f"stage2-{epoch_count}-{pass_count}.pt"
    fit_heads(network, paths, validation_paths, epoch_count, checkpoint_path)
    priors = _estimate_phone_priors(network, paths[:: len(paths) // MAX_PRIOR_EXAMPLES + 1])
    return export_heads(network, builder.statistics), priors


@torch.no_grad()
def _estimate_phone_priors(network: HeadsNetwork, paths: Sequence[Path]) -> FloatArray:
    """Return the mean phone posterior over the frames of `paths`."""
    examples = (load_file(path)["features"] / QUANTIZATION_STEPS for path in paths)
    return np.asarray(torch.cat([network(features)[0].exp() for features in examples]).mean(0))
