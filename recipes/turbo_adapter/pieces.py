"""The pieces of recordings that an example concatenates: words, fillers and pauses."""

from typing import NamedTuple

import numpy as np
from sentences import choose, is_mandarin

from diglot.audio.waveform import compute_frame_power
from diglot.lexicon.phones import to_phone_ids

# Each rhyme that is a filler when it is sustained, with its Mandarin and English spellings.
SPELLINGS_BY_RHYME = {to_phone_ids(ipa): ("呃", "uh") for ipa in ("ɤ", "ə", "ʌ")}
SPELLINGS_BY_RHYME |= {to_phone_ids(ipa): ("嗯", "um") for ipa in ("ə n", "ə m", "ʌ m")}
SPELLINGS_BY_RHYME |= {to_phone_ids("a"): ("啊", "ah")}
MIN_RHYME_FRAMES, MIN_FILLER_POWER = 4, 0.2  # the power is relative to the mean of its clip


class Piece(NamedTuple):
    """Frames `start` to `end` of `clip`, whose units from `first_unit` are written as `units`."""

    clip: dict
    start: int
    end: int
    first_unit: int = 0
    units: tuple = ()
    first_phone: int = 0  # of the first unit, if its onset is cut off
    rate: float = 1.0  # of speech, relative to the recording


def cut_piece(clip, first_unit, units):
    start, end = clip["intervals"][first_unit][0], clip["intervals"][first_unit + len(units) - 1][1]
    return Piece(clip, start, end, first_unit, tuple(units))


def draw_filler(clip, random):
    """Return a filled pause in the voice of `clip`, if it has a rhyme to sustain."""
    fillers, power = [], compute_frame_power(clip["waveform"].astype(np.float32))
    is_above_threshold = power > MIN_FILLER_POWER * power.mean()
    for index, unit in enumerate(clip["units"]):
        phones = tuple(phone for phone, _ in unit[2])
        for rhyme in (rhyme for rhyme in SPELLINGS_BY_RHYME if phones[-len(rhyme) :] == rhyme):
            start = max(int(clip["spikes"][index][-len(rhyme)]) - 1, 0)
            length = int(np.cumprod(is_above_threshold[start : clip["intervals"][index][1]]).sum())
            if length >= MIN_RHYME_FRAMES and start + length > clip["spikes"][index][-1]:
                first_phone = len(phones) - len(rhyme)
                rate = min(length / random.uniform(8, 30), 0.9)
                units = ((SPELLINGS_BY_RHYME[rhyme][not is_mandarin(unit)], "", (), ""),)
                fillers.append(Piece(clip, start, start + length, index, units, first_phone, rate))
    return [choose(fillers, random)] if fillers else []


def add_pauses(pieces, random):
    """Add the recordings' own silence at the ends, after punctuation, and at random."""

    def draw_pause(clip):
        return Piece(clip, 0, min(int(random.integers(2, 25)), max(clip["intervals"][0][0] - 2, 0)))

    padded = [draw_pause(pieces[0].clip)] if random.random() < 0.65 else []
    for piece in pieces:
        is_break = piece is pieces[-1] or (piece.units and piece.units[-1][3])
        has_pause = random.random() < (0.65 if is_break else 0.08 if piece.rate == 1 else 0.4)
        padded += [piece, *[draw_pause(piece.clip)] * has_pause * int(random.geometric(0.6))]
    return [piece for piece in padded if piece.end > piece.start]
