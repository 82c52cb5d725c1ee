"""Choose between a segment's text and its words, where they differ and either may be the edit."""

from collections import defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher

from diglot.annotation.results import Word
from diglot.annotation.transcript import join_word_texts
from diglot.formats.document import Document, Sentence, attach_words, normalize_spacing
from diglot.text.units import split_words
from diglot.utils.time_units import to_timestamp

MIN_WORD_EDIT_SIMILARITY = 0.5


def resolve_conflicts(document: Document, original_words: Sequence[Word]) -> None:
    """Resolve `document.conflicts`, and warn of each uncertain choice.

    The copy that equals `original_words`, the recognizer's output, is unedited. If neither does,
    the words are preferred, unless the reader or the size of the edit indicates the text.
    """
    sentences = document.sentences or []
    originals = attach_words([sentences[index] for index in document.conflicts], original_words)
    resolved = defaultdict(list)
    for (index, is_text_edited), original in zip(
        document.conflicts.items(), originals, strict=False
    ):
        sentence = sentences[index]
        if _is_recognizer_output(join_word_texts(sentence.words), original.words):
            continue
        if _is_recognizer_output(sentence.text, original.words):
            sentences[index] = sentence.adopt_words()
        elif is_text_edited or _is_rewritten(sentence):
            resolved["segments", "words"].append(sentence)
        else:
            resolved["words", "segments"].append(sentence)
            sentences[index] = sentence.adopt_words()
    for (source, other), (first, *remaining) in resolved.items():
        document.add_warning(
            f"segments and words differ in {len(remaining) + 1} of {len(sentences)} segments, first"
            f" at {to_timestamp(first.start)}: {first.text!r} and {join_word_texts(first.words)!r}."
            f" The text of `{source}` was used. If you corrected `{other}`, give --tier {other}"
        )


def _is_rewritten(sentence: Sentence) -> bool:
    """Whether `text` differs from `words` by more than relabeling or deleting words explains."""
    text, words = map(normalize_spacing, (sentence.text, join_word_texts(sentence.words)))
    characters = iter(text)
    is_deletion = all(character in characters for character in words)
    is_relabeling = len(split_words(sentence.text)) == len(sentence.words) or any(
        " " in word.text for word in sentence.words
    )
    is_similar = SequenceMatcher(None, text, words).quick_ratio() >= MIN_WORD_EDIT_SIMILARITY
    return not (is_deletion or is_relabeling or is_similar)


def _is_recognizer_output(text: str, original_words: Sequence[Word]) -> bool:
    """Words that were converted from a corrected tier have confidence 1, and prove nothing."""
    is_unchanged = join_word_texts(original_words) == text
    return is_unchanged and any(word.confidence < 1 for word in original_words)
