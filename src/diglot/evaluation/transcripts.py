"""Score hypotheses against references: MER, English token recall and switch detection."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from rapidfuzz.distance import Levenshtein

from diglot.annotation.results import Switch, Transcript, Word
from diglot.annotation.transcript import to_segments, to_transcript
from diglot.evaluation.rates import Rate, Ratio, pool_rates
from diglot.evaluation.tokens import tokenize_text
from diglot.text.languages import ENGLISH
from diglot.text.units import FILLERS, get_unit_language

SWITCH_TOLERANCE_TOKENS = 1
TIME_TOLERANCE = 0.25  # seconds

type SwitchPoint = tuple[float, str]  # (token index or seconds, target language)


@dataclass(frozen=True)
class Comparison:
    """The counts of one utterance, from which rates are pooled."""

    tokens: int
    substitutions: int
    deletions: int
    insertions: int
    english_tokens: int
    matched_english_tokens: int
    switches: int
    hypothesis_switches: int
    matched_switches: int
    timed_switches: int = 0
    matched_timed_switches: int = 0


def compare_transcripts(
    reference: str, hypothesis: str | Transcript, timed_reference: Sequence[Word] = ()
) -> Comparison:
    """Score `hypothesis`. Switch times are scored for a Transcript with a `timed_reference`."""
    reference_tokens = tokenize_text(reference)
    hypothesis_tokens = tokenize_text(
        hypothesis if isinstance(hypothesis, str) else hypothesis.text
    )
    edits = Counter(edit.tag for edit in Levenshtein.editops(reference_tokens, hypothesis_tokens))
    english = Counter(token for token in reference_tokens if get_unit_language(token) == ENGLISH)
    reference_indices = _align_to_reference(reference_tokens, hypothesis_tokens)
    reference_points = _find_switch_points(reference_tokens)
    hypothesis_points = [
        (reference_indices[int(position)], language)
        for position, language in _find_switch_points(hypothesis_tokens)
    ]
    reference_times: list[SwitchPoint] = []
    hypothesis_times: list[SwitchPoint] = []
    if isinstance(hypothesis, Transcript):
        timed_transcript = to_transcript(list(to_segments(timed_reference)), None, 0, ())
        reference_times = _get_switch_times(timed_transcript.switches)
        hypothesis_times = _get_switch_times(hypothesis.switches)
    return Comparison(
        tokens=len(reference_tokens),
        substitutions=edits["replace"],
        deletions=edits["delete"],
        insertions=edits["insert"],
        english_tokens=english.total(),
        matched_english_tokens=(english & Counter(hypothesis_tokens)).total(),
        switches=len(reference_points),
        hypothesis_switches=len(hypothesis_points),
        matched_switches=_count_matches(
            reference_points, hypothesis_points, SWITCH_TOLERANCE_TOKENS
        ),
        timed_switches=len(reference_times),
        matched_timed_switches=_count_matches(reference_times, hypothesis_times, TIME_TOLERANCE),
    )


def collect_ratios(comparisons: Sequence[Comparison]) -> dict[str, list[Ratio]]:
    """Return each metric's per-utterance ratios, as `pool_rate` and `compare_rates` take them."""
    return {
        "mer": [(c.substitutions + c.deletions + c.insertions, c.tokens) for c in comparisons],
        "accuracy": [(c.tokens - c.deletions - c.substitutions, c.tokens) for c in comparisons],
        "english_kept": [(c.matched_english_tokens, c.english_tokens) for c in comparisons],
        "switch_f1": [
            (2 * c.matched_switches, c.switches + c.hypothesis_switches) for c in comparisons
        ],
        "switches_on_time": [(c.matched_timed_switches, c.timed_switches) for c in comparisons],
    }


def summarize_comparisons(comparisons: Sequence[Comparison]) -> dict[str, Rate]:
    """Return each pooled rate whose denominator is not 0."""
    return pool_rates(collect_ratios(comparisons))


def _find_switch_points(tokens: Sequence[str]) -> list[SwitchPoint]:
    words = [
        (index, get_unit_language(token))
        for index, token in enumerate(tokens)
        if token not in FILLERS
    ]
    return [after for before, after in pairwise(words) if before[1] != after[1]]


def _get_switch_times(switches: Sequence[Switch]) -> list[SwitchPoint]:
    return [(switch.time, switch.to) for switch in switches]


def _align_to_reference(
    reference_tokens: Sequence[str], hypothesis_tokens: Sequence[str]
) -> list[int]:
    """Return the reference index of each hypothesis token, under Levenshtein alignment."""
    return [
        min(block.src_start + offset, block.src_end)
        for block in Levenshtein.opcodes(reference_tokens, hypothesis_tokens)
        for offset in range(block.dest_end - block.dest_start)
    ]


def _count_matches(
    reference_points: Sequence[SwitchPoint],
    hypothesis_points: Sequence[SwitchPoint],
    tolerance: float,
) -> int:
    """Count one-to-one matches with the same target language within `tolerance`."""
    unmatched = list(hypothesis_points)
    for position, language in reference_points:
        candidates = (
            point
            for point in unmatched
            if point[1] == language and abs(point[0] - position) <= tolerance
        )
        if match := next(candidates, None):
            unmatched.remove(match)
    return len(hypothesis_points) - len(unmatched)
