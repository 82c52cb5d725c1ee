"""Forced alignment of a user's transcript, which may omit or add passages."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from diglot.acoustic.utterance import Utterance
from diglot.alignment.passages import Passage, TranscriptLocator
from diglot.alignment.tokenization import TranscriptWord, split_transcript
from diglot.alignment.words import WordAlignment, force_align_words, spread_phones
from diglot.annotation.results import Word
from diglot.audio.endpointing import detect_speech_chunks
from diglot.audio.waveform import normalize_rms
from diglot.errors import UsageError
from diglot.text.languages import CODE_SWITCH_LANGUAGES
from diglot.text.markup import extract_speech
from diglot.utils.arrays import FloatArray
from diglot.utils.time_units import FRAME_RATE, SAMPLES_PER_FRAME, to_samples, to_seconds

if TYPE_CHECKING:
    from diglot.acoustic.model import AcousticModel
    from diglot.audio.recording import Recording

MIN_MATCH_FRACTION = 0.35
MIN_SENTENCE_SAMPLES, MAX_SENTENCE_PART_SAMPLES = to_samples(0.1), to_samples(28)


def align_text(
    text: str, recording: Recording, acoustic_model: AcousticModel, phones: bool = False
) -> list[Word]:
    """Return the timed words of a plain, SRT, WebVTT or CHAT transcript of `recording`.

    Speech that `text` lacks, and text that is not spoken, are reported in `recording.warnings`.
    """
    words = split_transcript(extract_speech(text))
    if not words:
        raise UsageError("the text has no words to align")
    utterances = [
        # Half precision, since the whole recording's speech stays in memory.
        Utterance(chunk.waveform.astype(np.float16), chunk.start_sample, output.emissions)
        for chunk in detect_speech_chunks(recording)
        if (output := acoustic_model.encode_waveform(chunk.waveform)).has_speech
    ]
    locator = TranscriptLocator(words, utterances) if utterances else None
    if not locator or locator.compute_match_fraction() < MIN_MATCH_FRACTION:
        raise recording.create_error("the text does not match any speech in Mandarin or English")
    recording.warnings += locator.warnings
    return _align_passages(locator, phones)


def align_sentence(
    text: str,
    waveform: FloatArray,
    start_seconds: float,
    acoustic_model: AcousticModel,
    phones: bool = False,
) -> list[Word]:
    """Time every word of `text` within the 16 kHz `waveform`, which begins at `start_seconds`.

    This is for corrections, so no word is dropped: if some are not spoken, all are force-aligned.
    """
    words = [replace(word, optional_span=None) for word in split_transcript(text)]
    if not words or len(waveform) < MIN_SENTENCE_SAMPLES:
        return spread_words(text, start_seconds, start_seconds + to_seconds(samples=len(waveform)))
    utterances, start_sample = [], to_samples(start_seconds)
    for part in np.array_split(waveform, math.ceil(len(waveform) / MAX_SENTENCE_PART_SAMPLES)):
        normalized = normalize_rms(part[: len(part) - len(part) % SAMPLES_PER_FRAME])
        emissions = acoustic_model.encode_waveform(normalized).emissions
        utterances.append(Utterance(normalized, start_sample, emissions))
        start_sample += len(part)
    if any(utterance.emissions.decode_greedy_phones() for utterance in utterances):
        locator = TranscriptLocator(words, utterances)
        if len(locator.words) == len(words):
            return _align_passages(locator, phones)
    if len(utterances) > 1:
        return spread_words(text, start_seconds, to_seconds(samples=start_sample))
    pronunciations = [word.candidates[0] for word in words]
    alignments = force_align_words(pronunciations, emissions, normalized)
    return list(_build_words(words, alignments, utterances[0], phones))


def spread_words(text: str, start: float, end: float) -> list[Word]:
    """Divide the seconds from `start` to `end` among the words of `text`, by their phone counts."""
    words = split_transcript(text)
    pronunciations = [word.candidates[0] for word in words]
    alignments = spread_phones(pronunciations, start * FRAME_RATE, end * FRAME_RATE)
    return [
        _create_word(word, alignment, 0, 1.0)
        for word, alignment in zip(words, alignments, strict=True)
    ]


def _align_passages(locator: TranscriptLocator, phones: bool) -> list[Word]:
    return [
        word for passage in locator.iterate_passages() for word in _align_passage(passage, phones)
    ]


def _align_passage(passage: Passage, phones: bool) -> Iterator[Word]:
    utterance = replace(passage.utterance, waveform=passage.utterance.waveform.astype(np.float32))
    utterance = utterance.slice_frames(passage.frames.start, passage.frames.stop)
    pronunciations = [located.match.pronunciation for located in passage.words]
    alignments = force_align_words(pronunciations, utterance.emissions, utterance.waveform)
    words = _build_words([located.word for located in passage.words], alignments, utterance, phones)
    for located, word in zip(passage.words, words, strict=True):
        yield word if located.is_matched else replace(word, confidence=0.0)


def _build_words(
    words: Sequence[TranscriptWord],
    alignments: Sequence[WordAlignment],
    utterance: Utterance,
    phones: bool,
) -> Iterator[Word]:
    for word, alignment in zip(words, alignments, strict=True):
        phone_ids = tuple(phone_id for _, phone_id in alignment.pronunciation)
        confidence = utterance.emissions[alignment.spike_frames].compute_phone_match(phone_ids)
        timed = _create_word(word, alignment, utterance.start_sample, round(confidence, 3))
        word_phones = alignment.get_phones(utterance.start_sample) if phones else None
        yield replace(timed, phones=word_phones)


def _create_word(
    word: TranscriptWord, alignment: WordAlignment, start_sample: int, confidence: float
) -> Word:
    start = to_seconds(samples=start_sample, frames=alignment.start_frame)
    end = to_seconds(samples=start_sample, frames=alignment.end_frame)
    language_index, _ = alignment.pronunciation[0]
    return Word(word.text, start, end, CODE_SWITCH_LANGUAGES[language_index], confidence)
