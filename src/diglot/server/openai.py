"""Build the response bodies and events of OpenAI's transcription API."""

import math
import zlib
from collections.abc import Iterable
from statistics import fmean
from typing import Any

from diglot.annotation.results import Segment, Transcript, Word
from diglot.text.languages import MANDARIN, UNKNOWN_LANGUAGE, to_name

MIN_CONFIDENCE = 1e-3  # keeps log probabilities finite


def build_summary(text: str, words: Iterable[Word], with_logprobs: bool) -> dict[str, Any]:
    """Return the fields that the `json` format and the final events share."""
    words = list(words)
    codes = dict.fromkeys(word.language for word in words if word.language != UNKNOWN_LANGUAGE)
    summary = {"text": text, "languages": [{"code": code} for code in codes]}
    if not with_logprobs:
        return summary
    return summary | {"logprobs": [_build_logprob(word) for word in words]}


def build_usage(seconds: float) -> dict[str, Any]:
    return {"type": "duration", "seconds": seconds}


def build_verbose_body(transcript: Transcript, with_words: bool) -> dict[str, Any]:
    fields = transcript.to_dict()
    language = transcript.language
    words = fields.pop("words")
    fields |= {
        "task": "transcribe",
        "language": "chinese" if language == MANDARIN else to_name(language).lower(),
        "segments": [
            segment_fields | _build_decoder_fields(segment) | {"id": index}
            for index, (segment_fields, segment) in enumerate(
                zip(fields["segments"], transcript.segments, strict=True)
            )
        ],
    }
    if with_words:
        fields["words"] = [{"word": word.pop("text"), **word} for word in words]
    return fields


def build_diarized_body(transcript: Transcript) -> dict[str, Any]:
    segments = [
        fields | {"type": "transcript.text.segment", "id": f"seg_{index}"}
        for index, fields in enumerate(transcript.to_dict()["segments"])
    ]
    return {
        "task": "transcribe",
        "duration": transcript.duration,
        "text": transcript.text,
        "segments": segments,
    }


def _build_decoder_fields(segment: Segment) -> dict[str, Any]:
    text = segment.text.encode()
    return {
        "avg_logprob": fmean(map(_get_logprob, segment.words)),
        "compression_ratio": len(text) / len(zlib.compress(text)),
        # Clients require these, but the beam search has no equivalent values.
        "seek": 0,
        "tokens": [],
        "temperature": 0.0,
        "no_speech_prob": 0.0,
    }


def _build_logprob(word: Word) -> dict[str, Any]:
    return {"token": word.text, "logprob": _get_logprob(word), "bytes": list(word.text.encode())}


def _get_logprob(word: Word) -> float:
    return math.log(max(word.confidence, MIN_CONFIDENCE))
