"""Word boundary error of `align` and `transcribe`, on a manifest that has `words`."""

import argparse

import numpy as np
from harness import print_header, print_row
from rapidfuzz.distance import Levenshtein

import diglot
from diglot.evaluation.tokens import tokenize_text
from diglot.manifests.read import read_manifest

TOLERANCE_MS = 20
BOOTSTRAP_SAMPLE_COUNT = 2000


def compute_boundary_errors(reference, hypothesis) -> list[float]:
    """Return the start and end errors, in milliseconds, of the words that both sequences have."""
    spellings = (
        ["".join(tokenize_text(word.text)) for word in words] for words in (reference, hypothesis)
    )
    return [
        1000 * abs(error)
        for block in Levenshtein.opcodes(*spellings).as_matching_blocks()
        for expected, actual in zip(
            reference[block.a :][: block.size], hypothesis[block.b :], strict=False
        )
        for error in (actual.start - expected.start, actual.end - expected.end)
    ]


def print_errors(name: str, clip_errors: list[list[float]]) -> None:
    """Print one row, with a 95% bootstrap interval of the mean over clips."""
    totals = np.array([(sum(errors), len(errors)) for errors in clip_errors])
    samples = np.random.default_rng(0).choice(totals, (BOOTSTRAP_SAMPLE_COUNT, len(totals))).sum(1)
    low, high = np.percentile(samples[:, 0] / samples[:, 1], [2.5, 97.5])
    errors = np.concatenate(clip_errors)
    mean = f"{errors.mean():.1f} ({low:.1f}–{high:.1f})"
    print_row(
        name, len(errors), mean, round(np.median(errors)), f"{np.mean(errors <= TOLERANCE_MS):.0%}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest")
    parser.add_argument("--model", default="small")
    parser.add_argument("--threads", type=int, default=0)
    arguments = parser.parse_args()
    clips = read_manifest(arguments.manifest)
    model = diglot.load(arguments.model, threads=arguments.threads)
    commands = {
        "align": lambda clip: model.align(clip.audio, clip.text),
        "transcribe": lambda clip: model.transcribe(clip.audio, languages="zh,en"),
    }
    print_header("Command", "Boundaries", "Mean (ms)", "Median (ms)", f"Within {TOLERANCE_MS} ms")
    for name, run_command in commands.items():
        print_errors(
            name, [compute_boundary_errors(clip.words, run_command(clip).words) for clip in clips]
        )


if __name__ == "__main__":
    main()
