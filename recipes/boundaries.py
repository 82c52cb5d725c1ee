"""Train the HMM that places phone boundaries, on transcribed Mandarin and English clips.

python recipes/boundaries.py MANIFEST src/diglot/alignment/boundaries.safetensors
"""

import sys

import diglot
from diglot.manifests.read import read_manifest
from diglot.training.boundaries import create_examples, train_boundary_model

if __name__ == "__main__":
    manifest_path, output_path = sys.argv[1:]
    acoustic_model = diglot.load("small")._acoustic_model
    examples = list(create_examples(read_manifest(manifest_path), acoustic_model))
    train_boundary_model(examples).save(output_path)
