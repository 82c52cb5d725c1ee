"""Phone boundaries from a monophone HMM over MFCCs, constrained by the CTC spikes.

A CTC spike lies somewhere in or near its phone, and says little about the boundaries. The HMM has
a 10 ms hop and no long context, so its state changes follow the spectrum.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from diglot.acoustic.emissions import SILENCE_INDEX, Emissions
from diglot.audio.features import HOP_SAMPLES, compute_log_mel
from diglot.decoding.ctc_trellis import LanguagePhone
from diglot.lexicon.phones import BLANK, PHONES
from diglot.text.languages import CODE_SWITCH_LANGUAGES
from diglot.utils.arrays import FloatArray
from diglot.utils.time_units import SAMPLES_PER_FRAME

WEIGHTS_PATH = Path(__file__).with_name("boundaries.safetensors")
HOPS_PER_FRAME = SAMPLES_PER_FRAME // HOP_SAMPLES
MEL_BAND_COUNT, CEPSTRUM_COUNT = 40, 13
STATES_PER_PHONE = 3
STATE_COUNT = len(CODE_SWITCH_LANGUAGES) * len(PHONES) * STATES_PER_PHONE
SILENCE_STATE = BLANK * STATES_PER_PHONE  # the blank has no states of its own
MIN_BACKGROUND_HOPS = 10
VARIANCE_FLOOR = 0.2  # as a fraction of the trained silence state's

# Costs in nats.
MAX_STATE_COST = 25.0  # per hop, relative to the best state
MAX_SPEECH_LOG_ODDS = 6.0
SPIKE_DISTANCE_COST = 1.0  # per hop, for each hop of distance beyond a neighbor's spike
SKIP_COST = 6.0  # for the first or last state of a phone
PAUSE_COST = 10.0


@dataclass(frozen=True)
class BoundaryModel:
    """One diagonal Gaussian per HMM state."""

    means: FloatArray  # [STATE_COUNT, feature_count]
    variances: FloatArray

    def save(self, path: str | Path) -> None:
        weights = {"means": self.means, "variances": self.variances}
        save_file({name: array.astype(np.float32) for name, array in weights.items()}, path)

    def find_boundaries(
        self,
        pronunciations: Sequence[Sequence[LanguagePhone]],
        spikes: Sequence[Sequence[tuple[int, int]]],
        emissions: Emissions,
        waveform: FloatArray,
    ) -> list[tuple[float, ...]]:
        """Return, per word, the start of each phone and the end of the last, in frames."""
        features = compute_features(waveform, emissions)
        _, starts = self.align_states(pronunciations, spikes, emissions, features)
        # A hop's window is centered on its index, so it starts half a hop earlier.
        frames = np.maximum(np.array(starts) - 0.5, 0) / HOPS_PER_FRAME
        boundaries, offset = [], 1
        for pronunciation in pronunciations:
            end = offset + STATES_PER_PHONE * len(pronunciation) + 1
            boundaries.append(tuple(frames[offset:end:STATES_PER_PHONE].tolist()))
            offset = end
        return boundaries

    def align_states(
        self,
        pronunciations: Sequence[Sequence[LanguagePhone]],
        spikes: Sequence[Sequence[tuple[int, int]]],
        emissions: Emissions,
        features: FloatArray,
    ) -> tuple[list[int], list[int]]:
        """Return the states, with a silence around each word, and the first hop of each.

        A skipped state starts at the same hop as the next one.
        """
        costs = self._compute_costs(features, emissions)
        hops = np.arange(len(features))
        centers = [
            -np.inf,
            *((start + end) / 2 * HOPS_PER_FRAME for word in spikes for start, end in word),
            np.inf,
        ]
        totals = np.r_[0, np.full(len(hops), np.inf)]  # the best cost, per count of consumed hops
        states, backpointers = [], []

        def append_state(
            state: int, extra_costs: FloatArray, entry_cost: float, skip_cost: float
        ) -> None:
            nonlocal totals
            cumulative = np.concatenate([[0], np.cumsum(costs[state] + extra_costs)])
            entries = totals - cumulative
            best_entries = np.concatenate([[np.inf], np.minimum.accumulate(entries[:-1])])
            visited, skipped = cumulative + best_entries + entry_cost, totals + skip_cost
            states.append(state)
            backpointers.append((entries, skipped <= visited))
            totals = np.minimum(visited, skipped)

        def compute_distance_costs(first: float, last: float) -> FloatArray:
            return SPIKE_DISTANCE_COST * np.maximum(np.maximum(first - hops, hops - last), 0)

        append_state(SILENCE_STATE, compute_distance_costs(-np.inf, centers[1]), 0, 0)
        index = 0
        for pronunciation in pronunciations:
            for phone in pronunciation:
                index += 1
                distance_costs = compute_distance_costs(centers[index - 1], centers[index + 1])
                for state, skip_cost in enumerate(
                    (SKIP_COST, np.inf, SKIP_COST), get_first_state(phone)
                ):
                    append_state(state, distance_costs, 0, skip_cost)
            pause_cost = PAUSE_COST * (index < len(centers) - 2)
            append_state(
                SILENCE_STATE, compute_distance_costs(*centers[index : index + 2]), pause_cost, 0
            )

        starts = [len(hops)]
        for entries, is_skipped in reversed(backpointers):
            end = starts[-1]
            starts.append(end if is_skipped[end] else int(entries[:end].argmin()))
        return states, starts[:0:-1]

    def _compute_costs(self, features: FloatArray, emissions: Emissions) -> FloatArray:
        """Return [STATE_COUNT, hop_count] negative log likelihoods, with the silence posterior."""
        costs = _compute_gaussian_costs(features, self.means, self.variances)
        background = features[~emissions.is_speech.repeat(HOPS_PER_FRAME)]
        if len(background) >= MIN_BACKGROUND_HOPS:  # a second silence model, for this noise
            variances = background.var(axis=0) + VARIANCE_FLOOR * self.variances[SILENCE_STATE]
            adapted = _compute_gaussian_costs(features, background.mean(axis=0), variances)
            costs[SILENCE_STATE] = np.minimum(costs[SILENCE_STATE], adapted)
        costs = np.minimum(costs - costs.min(axis=0), MAX_STATE_COST)
        labels = emissions.language_log_probs.repeat(HOPS_PER_FRAME, axis=0)
        log_odds = np.logaddexp.reduce(labels[:, :SILENCE_INDEX], axis=1) - labels[:, SILENCE_INDEX]
        costs[SILENCE_STATE] += np.clip(log_odds, -MAX_SPEECH_LOG_ODDS, MAX_SPEECH_LOG_ODDS)
        return costs


def _compute_gaussian_costs(
    features: FloatArray, means: FloatArray, variances: FloatArray
) -> FloatArray:
    """Return negative log likelihoods up to a constant, with a row for each row of `means`."""
    constants = (means**2 / variances + np.log(variances)).sum(axis=-1, keepdims=True)
    squares = (1 / variances) @ features.T**2
    costs: FloatArray = (constants + squares) / 2 - (means / variances) @ features.T
    return costs


@cache
def load_boundary_model() -> BoundaryModel:
    weights = load_file(WEIGHTS_PATH)
    return BoundaryModel(weights["means"].astype(float), weights["variances"].astype(float))


def get_first_state(phone: LanguagePhone) -> int:
    language_index, phone_id = phone
    return (language_index * len(PHONES) + phone_id) * STATES_PER_PHONE


def compute_features(waveform: FloatArray, emissions: Emissions) -> FloatArray:
    """Return [hop_count, feature_count] MFCCs, less their mean over speech, and two differences."""
    sample_count = len(emissions) * SAMPLES_PER_FRAME
    samples = np.pad(waveform[:sample_count], (0, max(sample_count - len(waveform), 0)))
    phases = np.outer(np.arange(MEL_BAND_COUNT) + 0.5, np.arange(CEPSTRUM_COUNT))
    cepstra = compute_log_mel(samples, MEL_BAND_COUNT).T @ np.cos(np.pi * phases / MEL_BAND_COUNT)
    weights = emissions.is_speech.repeat(HOPS_PER_FRAME) + 1e-3
    cepstra -= np.average(cepstra, axis=0, weights=weights)
    deltas = np.gradient(cepstra, axis=0)
    return np.hstack([cepstra, deltas, np.gradient(deltas, axis=0)])
