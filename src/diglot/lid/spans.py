"""Language spans of an utterance, with frame-level decoding of Mandarin and English."""

from collections.abc import Collection, Iterator

import numpy as np

from diglot.acoustic.utterance import Utterance
from diglot.annotation.results import Span
from diglot.decoding.viterbi import decode_viterbi_path
from diglot.text.languages import CODE_SWITCH_LANGUAGES, MIXED_LANGUAGE
from diglot.utils.arrays import find_runs
from diglot.utils.time_units import to_frames

MIN_SPAN_FRAMES = to_frames(0.06)
MIN_FRAME_LOG_PROB = -3.0  # limits the influence of one frame
SWITCH_PENALTY = 6.0


def find_language_spans(utterance: Utterance, languages: Collection[str]) -> Iterator[Span]:
    """Yield each run of speech in one language, in time order.

    `languages` is the allowed subset of `CODE_SWITCH_LANGUAGES`.
    """
    emissions = utterance.emissions
    codes, labels = [utterance.language], np.zeros(len(emissions), int)
    if utterance.language == MIXED_LANGUAGE:
        codes = list(languages)
        columns = [CODE_SWITCH_LANGUAGES.index(code) for code in codes]
        log_probs = emissions.conditional_language_log_probs[emissions.is_speech][:, columns]
        labels[emissions.is_speech] = decode_viterbi_path(
            np.maximum(log_probs, MIN_FRAME_LOG_PROB), SWITCH_PENALTY
        )
    runs = [
        (start, end, code)
        for label, code in enumerate(codes)
        for start, end in find_runs(emissions.is_speech & (labels == label))
        if end - start >= MIN_SPAN_FRAMES
    ]
    for start, end, code in sorted(runs):
        yield Span(
            utterance.get_frame_time(start),
            utterance.get_frame_time(end),
            code,
            speaker=utterance.speaker,
            channel=utterance.channel,
        )
