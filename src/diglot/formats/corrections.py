"""Build a result from a saved document, and time the words of its edited sentences."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise, takewhile
from operator import eq

from diglot.annotation.results import Interval, Result, Segmentation, Tier, Transcript, Word
from diglot.annotation.timeline import (
    derive_turns,
    find_main_language,
    find_switches,
    merge_adjacent_spans,
)
from diglot.annotation.transcript import create_segment, join_word_texts, replace_segments
from diglot.formats.document import Document, Sentence, normalize_spacing, validate_times
from diglot.formats.tags import find_event_tags, is_placeholder, remove_tags
from diglot.text.languages import CODE_SWITCH_LANGUAGES, UNKNOWN_LANGUAGE
from diglot.text.spacing import HAN
from diglot.text.units import LATIN, PUNCTUATION

EVENTS_TIER = "events"
MIN_WORD_SECONDS = 0.05

type Realigner = Callable[[Result, Sentence], Sequence[Word] | None]

_OTHER_SCRIPT_PATTERN = re.compile(rf"[^\W\d_{HAN}{LATIN}]")
_PHRASE_PATTERN = re.compile(
    rf"\s|[{HAN}]\W*[{LATIN}]|[{LATIN}]\W*[{HAN}]|[{HAN}][{PUNCTUATION}][{HAN}]|[{HAN}]{{5}}"
)


def build_result(document: Document, realign: Realigner | None) -> Segmentation:
    header = document.header
    if document.sentences is None:
        result = _build_timeline(header)
    else:
        timer = _WordTimer(header, realign, document.has_raw_words)
        sentences = sorted(document.sentences, key=lambda sentence: sentence.start)
        segments = [create_segment(words) for words in map(timer.time_sentence, sentences) if words]
        empty = Transcript(**vars(header), text="", words=(), segments=())
        result = replace_segments(replace(empty, alternatives=document.alternatives), segments)
        if timer.events:
            result = replace(
                result, tiers=(*(header.tiers or ()), Tier(EVENTS_TIER, tuple(timer.events)))
            )
    return replace(
        result,
        duration=header.duration or max((span.end for span in result.spans), default=0.0),
        turns=header.turns if _are_turns_current(document, result) else derive_turns(result.spans),
    )


def _are_turns_current(document: Document, result: Segmentation) -> bool:
    """Whether the document has turns, and no speaker label was edited without them."""
    if (turns := document.header.turns) is None:
        return False
    speakers = {span.speaker for span in result.spans if span.speaker}
    return speakers <= {turn.speaker for turn in turns} and all(
        word.speaker == sentence.speaker
        for sentence in document.sentences or ()
        for word in sentence.words
    )


def _build_timeline(header: Segmentation) -> Segmentation:
    for span in header.spans:
        validate_times(span.start, span.end)
    spans = merge_adjacent_spans(sorted(header.spans, key=lambda span: span.start))
    language = header.language or find_main_language(spans)
    return replace(header, language=language, spans=spans, switches=find_switches(spans))


class _WordTimer:
    """Converts sentences to timed words, and collects their non-speech tags in `events`."""

    def __init__(self, header: Result, realign: Realigner | None, has_raw_words: bool) -> None:
        self._header, self._realign, self._has_raw_words = header, realign, has_raw_words
        self.events: list[Interval] = []

    def time_sentence(self, sentence: Sentence) -> list[Word]:
        if normalize_spacing(sentence.text) != normalize_spacing(join_word_texts(sentence.words)):
            words = self._time_text(sentence)
        else:
            words = [part for word in sentence.words for part in self._expand_word(word)]
        return [replace(word, speaker=sentence.speaker, channel=sentence.channel) for word in words]

    def _expand_word(self, word: Word) -> Sequence[Word]:
        """Drop a tag, and split a label of several words. A placeholder word is not a tag."""
        needs_parsing = remove_tags(word.text) != word.text or _PHRASE_PATTERN.search(word.text)
        if not (needs_parsing and self._has_raw_words) or is_placeholder(word):
            return [word]
        return self._time_text(
            Sentence(word.text, word.start, word.end, word.speaker, word.channel, word.language)
        )

    def _time_text(self, sentence: Sentence) -> Sequence[Word]:
        if tags := find_event_tags(sentence.text):
            self.events.append(Interval(sentence.start, sentence.end, " ".join(tags)))
        if not re.search(r"\w", text := remove_tags(sentence.text)):
            return []
        sentence = replace(sentence, text=text)
        language = sentence.language or (sentence.words and find_main_language(sentence.words))
        if not language and 2 * len(_OTHER_SCRIPT_PATTERN.findall(text)) > len(text):
            language = UNKNOWN_LANGUAGE
        if language and language not in CODE_SWITCH_LANGUAGES:  # the aligner has no lexicon for it
            return _reuse_times(_split_at_whitespace(sentence, language), sentence)
        if self._realign and (words := self._realign(self._header, sentence)):
            return words
        from diglot.alignment.transcripts import spread_words  # slow to import

        return _reuse_times(spread_words(text, sentence.start, sentence.end), sentence)


def _split_at_whitespace(sentence: Sentence, language: str) -> list[Word]:
    texts = sentence.text.split()
    offsets = pairwise(accumulate(map(len, texts), initial=0))
    words = [Word(text, *times, language, 1.0) for text, times in zip(texts, offsets, strict=True)]
    return _rescale_times(words, sentence.start, sentence.end)


def _reuse_times(words: Sequence[Word], sentence: Sentence) -> list[Word]:
    """Keep the unchanged first and last `sentence.words`, and fit the other `words` between."""
    original = [
        word for word in sentence.words if sentence.start <= word.start and word.end <= sentence.end
    ]
    old_texts, new_texts = ([word.text for word in sequence] for sequence in (original, words))
    head_count = _count_common_prefix(old_texts, new_texts)
    tail_count = _count_common_prefix(old_texts[head_count:][::-1], new_texts[head_count:][::-1])
    while True:
        head, tail = original[:head_count], original[len(original) - tail_count :]
        changed = words[head_count : len(words) - tail_count]
        start = head[-1].end if head else sentence.start
        end = tail[0].start if tail else sentence.end
        if end - start >= MIN_WORD_SECONDS * len(changed) or not (head or tail):
            return [*head, *_rescale_times(changed, start, end), *tail]
        head_count, tail_count = max(head_count - 1, 0), max(tail_count - 1, 0)


def _count_common_prefix(left: Sequence[str], right: Sequence[str]) -> int:
    return sum(takewhile(bool, map(eq, left, right, strict=False)))


def _rescale_times(words: Sequence[Word], start: float, end: float) -> list[Word]:
    """Map the times of `words` linearly onto the interval from `start` to `end`."""

    def rescale_time(time: float) -> float:
        fraction = (time - words[0].start) / ((words[-1].end - words[0].start) or 1)
        return round(start + fraction * (end - start), 3)

    return [
        replace(word, start=rescale_time(word.start), end=rescale_time(word.end)) for word in words
    ]
