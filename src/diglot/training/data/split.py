"""The split between training data and held-out data, for calibration and validation."""

import zlib

from diglot.manifests.clip import Clip


def is_held_out(key: str) -> bool:
    """Select 10% of keys, such as speaker IDs or sentences, deterministically."""
    return zlib.crc32(key.encode()) % 10 == 0


def is_held_out_speaker(clip: Clip) -> bool:
    return not clip.words and is_held_out(clip.speaker or clip.audio.name)
