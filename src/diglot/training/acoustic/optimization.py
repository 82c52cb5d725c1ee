"""The training loop, loss and validation metrics of the frame heads."""

from collections.abc import Sequence
from itertools import batched, groupby
from pathlib import Path
from typing import Any

import numpy as np
import torch
from rapidfuzz.distance import Levenshtein
from safetensors.torch import load_file
from torch import Tensor
from torch.nn.functional import ctc_loss, nll_loss
from torch.nn.utils.rnn import pad_sequence

from diglot.lexicon.phones import BLANK
from diglot.training.acoustic.network import HeadsNetwork
from diglot.training.data.features import QUANTIZATION_STEPS
from diglot.utils.arrays import shuffle_items
from diglot.utils.console import stderr, track_progress
from diglot.utils.storage import replace_atomically

type Example = dict[str, Tensor]

BATCH_SIZE = 6  # examples, of about 8 s each
MAX_LEARNING_RATE = 1.5e-3
CTC_LOSS_WEIGHT = 4.0
LANGUAGE_LOSS_WEIGHT = 2.0
CHANNEL_DROPOUT_RATE = 0.15
TIME_MASK_INTERVAL_FRAMES = 60
TIME_MASK_FRAMES = 4


def fit_heads(
    network: HeadsNetwork,
    train_paths: Sequence[Path],
    validation_paths: Sequence[Path],
    epoch_count: int,
    checkpoint_path: Path,
    max_learning_rate: float = MAX_LEARNING_RATE,
) -> None:
    """Train `network` in place. Resume from `checkpoint_path`, and save it after each epoch."""
    steps_per_epoch = -(-len(train_paths) // BATCH_SIZE)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
    scheduler = torch.optim.lr_scheduler.OneCycleLR(
        optimizer,
        max_learning_rate,
        epoch_count * steps_per_epoch + 1,
        pct_start=0.08,
        cycle_momentum=False,
    )
    components: tuple[Any, ...] = (network, optimizer, scheduler)
    if checkpoint_path.exists():
        for component, state in zip(components, torch.load(checkpoint_path), strict=True):
            component.load_state_dict(state)
    for epoch in range(scheduler.last_epoch // steps_per_epoch, epoch_count):
        torch.manual_seed(epoch)
        paths = shuffle_items(train_paths, np.random.default_rng(epoch))
        batches = batched(map(load_file, paths), BATCH_SIZE, strict=False)
        description = f"Epoch {epoch + 1} of {epoch_count}"
        for batch in track_progress(batches, description, steps_per_epoch):
            optimizer.zero_grad()
            torch.autograd.backward(_compute_loss(network, batch))
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()
            scheduler.step()
        with (
            replace_atomically(checkpoint_path) as temporary_path,
            temporary_path.open("wb") as file,
        ):
            torch.save([component.state_dict() for component in components], file)
        if validation_paths:
            metrics = evaluate_heads(network, validation_paths)
            stderr.print(f"Epoch {epoch + 1}: {metrics} on held-out speakers")


def _compute_loss(network: HeadsNetwork, batch: Sequence[Example]) -> Tensor:
    """Return the loss of `batch`, concatenated into one sequence so that it needs no padding."""
    features, labels, phones = (
        torch.cat([example[key] for example in batch]) for key in ("features", "labels", "phones")
    )
    # bfloat16 is several times faster with hardware support, and far slower without it.
    use_bfloat16 = torch.cpu._is_avx512_bf16_supported()
    dtype = torch.bfloat16 if use_bfloat16 else torch.float32
    keep_mask = torch.rand(features.shape[1]) > CHANNEL_DROPOUT_RATE
    scales = keep_mask / (1 - CHANNEL_DROPOUT_RATE) / QUANTIZATION_STEPS
    features = features.to(dtype).mul_(scales.to(dtype))
    mask_starts = torch.randint(len(features), (len(features) // TIME_MASK_INTERVAL_FRAMES, 1))
    features[(mask_starts + torch.arange(TIME_MASK_FRAMES)).clamp(max=len(features) - 1)] = 0
    with torch.autocast("cpu", enabled=use_bfloat16):
        phone_log_probs, language_log_probs = network(features)

    frame_counts = [len(example["labels"]) for example in batch]
    phone_counts = [len(example["phones"]) for example in batch]
    phone_loss = ctc_loss(
        pad_sequence(phone_log_probs.split(frame_counts)),
        phones.long(),
        torch.tensor(frame_counts),
        torch.tensor(phone_counts),
        blank=BLANK,
        reduction="sum",
        zero_infinity=True,
    )
    language_loss = nll_loss(language_log_probs, labels.long())
    return CTC_LOSS_WEIGHT * phone_loss / len(features) + LANGUAGE_LOSS_WEIGHT * language_loss


@torch.no_grad()
def evaluate_heads(network: HeadsNetwork, paths: Sequence[Path]) -> str:
    """Return the phone error rate and the frame error rate on `paths`, formatted for the log."""
    phone_errors = phone_count = frame_errors = frame_count = 0
    for example in map(load_file, paths):
        phone_log_probs, language_log_probs = network(example["features"] / QUANTIZATION_STEPS)
        best_path = phone_log_probs.argmax(1).tolist()
        hypothesis = [phone for phone, _ in groupby(best_path) if phone != BLANK]
        phone_errors += Levenshtein.distance(hypothesis, example["phones"].tolist())
        phone_count += len(example["phones"])
        frame_errors += int((language_log_probs.argmax(1) != example["labels"]).sum())
        frame_count += len(language_log_probs)
    return (
        f"{phone_errors / max(phone_count, 1):.1%} phone error,"
        f" {frame_errors / frame_count:.1%} frame error"
    )
