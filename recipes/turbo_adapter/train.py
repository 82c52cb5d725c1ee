"""Train turbo's adapter and heads, and replace the packaged ones.

    python recipes/turbo_adapter/train.py SPEECH corpus.pickle

The first run aligns SPEECH into corpus.pickle. Training then takes 15 minutes on an H200.
"""

import argparse
from pathlib import Path

import torch
from batches import BatchStream
from corpus import load_corpus
from network import TurboHeadsNetwork
from trainer import Trainer
from whisper import BAND_COUNT, Whisper

from diglot.acoustic.heads import OUTPUT_NAMES
from diglot.acoustic.shared_model import TURBO_HEADS_PATH
from diglot.training.acoustic.serialization import export_heads, import_heads
from diglot.whisper.adapter import TURBO_ADAPTER_PATH, save_adapter
from diglot.whisper.checkpoint import SHORT_NAMES
from diglot.whisper.download import download_checkpoint
from diglot.whisper.tokenizer import WhisperTokenizer
from diglot.whisper.weights import CompressedWeights, Weights, load_turbo_plans
from examples import ExampleSampler

LOSS_WEIGHTS = {"states": 8, "words": 1, "punctuation": 2, "teacher": 0.5}
LOSS_WEIGHTS |= {"ctc": 4, "spikes": 0.8, "tones": 1, "labels": 2, "other_language": 1}
# Each stage has a step count, the peak learning rate of each module that it trains, and weights.
HEADS_STAGE = 400, {"heads": 1e-3}, LOSS_WEIGHTS
ADAPTER_STAGES = (
    (900, {"heads": 8e-4, "encoder": 4e-4}, LOSS_WEIGHTS | {"words": 0, "teacher": 1}),
    (1050, {"heads": 6e-4, "encoder": 4e-4}, LOSS_WEIGHTS),
    (1150, {"heads": 5e-4, "encoder": 3e-4, "decoder": 2e-4}, LOSS_WEIGHTS),
)
WARMUP_FRACTION, DECAY_FRACTION = 0.06, 0.7
# The fraction of the change in `ADAPTER_STAGES` to keep. All of it overfits to read speech.
INTERPOLATION_WEIGHT = 0.3
WORKER_COUNT, REPORT_INTERVAL_STEPS = 14, 50


def run_stage(trainer, batches, step_count, learning_rates, loss_weights):
    for step in range(1, step_count + 1):
        progress = step / (step_count + 1)
        factor = min(progress / WARMUP_FRACTION, (1 - progress) / DECAY_FRACTION, 1)
        rates = {name: rate * factor for name, rate in learning_rates.items()}
        losses = trainer.run_step(next(batches), rates, loss_weights)
        if step % REPORT_INTERVAL_STEPS == 0:
            print(f"Step {step}:", *(f"{name} {loss:.3f}" for name, loss in losses.items()))


def fit_adapter(trainer, batches):
    """Return the factors of each low-rank update. `trainer.heads` is trained in place."""
    run_stage(trainer, batches, *HEADS_STAGE)
    initial_heads = {name: value.clone() for name, value in trainer.heads.state_dict().items()}
    for stage in ADAPTER_STAGES:
        run_stage(trainer, batches, *stage)
    trainer.modules.requires_grad_(False).cpu()
    for name, value in trainer.heads.state_dict().items():
        value.lerp_(initial_heads[name].cpu(), 1 - INTERPOLATION_WEIGHT)
    return {
        name: (INTERPOLATION_WEIGHT * update.up.T.numpy(), update.down.numpy())
        for name, update in trainer.student.updates.items()
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("speech", type=Path)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--device", default="cuda")
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.backends.cuda.enable_cudnn_sdp(False)  # it compiles a kernel for each batch shape
    torch.backends.cuda.matmul.allow_tf32 = True

    directory = download_checkpoint(SHORT_NAMES["turbo"])
    tokenizer = WhisperTokenizer(directory / "tokenizer.json")
    loader = torch.utils.data.DataLoader(
        BatchStream(ExampleSampler(load_corpus(args.speech, args.corpus), BAND_COUNT), tokenizer),
        batch_size=None,
        collate_fn=dict,  # keeps NumPy arrays, which need no shared memory
        num_workers=WORKER_COUNT,
        prefetch_factor=12,
        multiprocessing_context="fork",  # to share the corpus
    )
    batches, paths = iter(loader), [directory / "model.safetensors"]
    student, teacher = (
        Whisper(weights, args.device, torch.bfloat16)
        for weights in (CompressedWeights(paths, load_turbo_plans()), Weights(paths))
    )
    packaged_heads, statistics = import_heads(TURBO_HEADS_PATH)
    heads = TurboHeadsNetwork(len(statistics.mean))
    heads.load_state_dict(packaged_heads.state_dict(), strict=False)
    adapter = fit_adapter(Trainer(student, teacher, heads, statistics, tokenizer), batches)
    save_adapter(adapter, TURBO_ADAPTER_PATH)
    TURBO_HEADS_PATH.write_bytes(export_heads(heads, statistics, OUTPUT_NAMES))


if __name__ == "__main__":
    main()
