"""Presentation options of the formats that are published: txt, srt, vtt, md and docx."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from diglot.annotation.results import Transcript, Word
from diglot.annotation.transcript import map_words
from diglot.errors import UsageError
from diglot.text.languages import CODE_SWITCH_LANGUAGES, MANDARIN
from diglot.text.sentences import CLOSING_MARKS
from diglot.text.spacing import HAN, get_word_separator
from diglot.text.units import LATIN, PUNCTUATION, is_filler

MIN_LINE_WIDTH_COLUMNS = 10

_HAN_LATIN_PATTERN = re.compile(f"[{HAN}][{LATIN}0-9$£€¥]|[{LATIN}0-9%+#][{HAN}]")
# Question and exclamation marks, ellipses and an initialism's last dot carry meaning, and stay.
_FINAL_PUNCTUATION_PATTERN = re.compile(
    rf"(?<=.)(?:[,:;，。、：；]|(?<!\.)(?<!\.[A-Za-z])\.)(?=[{re.escape(CLOSING_MARKS)}]*$)"
)


@dataclass(frozen=True)
class Style:
    line_width: int = 42  # of a subtitle line, in columns; a Han character occupies two
    han_latin_space: bool = False  # put a space between Han and Latin text
    fillers: bool = True  # keep fillers such as 呃 and um
    final_punctuation: bool = True  # keep the period or comma that ends a line

    def __post_init__(self) -> None:
        if self.line_width < MIN_LINE_WIDTH_COLUMNS:
            raise UsageError(
                f"line_width must be at least {MIN_LINE_WIDTH_COLUMNS}, got {self.line_width}"
            )

    def filter_words(self, transcript: Transcript) -> Transcript:
        """Return `transcript`, without its fillers unless `fillers` is set."""
        return transcript if self.fillers else map_words(transcript, _remove_fillers)

    def format_words(self, words: Sequence[Word]) -> list[tuple[str, str]]:
        """Return the (preceding separator, text) of each word of one line."""
        texts = [word.text for word in words]
        if texts and not self.final_punctuation:
            texts[-1] = _FINAL_PUNCTUATION_PATTERN.sub("", texts[-1])
        return [(self._get_separator(*pair), pair[1]) for pair in pairwise(["", *texts])]

    def format_line(self, words: Sequence[Word]) -> str:
        return "".join(separator + text for separator, text in self.format_words(words))

    def _get_separator(self, previous_text: str, text: str) -> str:
        is_spaced = self.han_latin_space and _HAN_LATIN_PATTERN.match(previous_text[-1:] + text[:1])
        return " " if is_spaced else get_word_separator(previous_text, text)


def _remove_fillers(words: Sequence[Word]) -> list[Word]:
    """Drop the fillers of one segment, and keep its initial capital and its punctuation."""
    kept: list[Word] = []
    for word in words:
        if not (word.language in CODE_SWITCH_LANGUAGES and is_filler(word.text)):
            kept.append(word)
            continue
        # The comma after a Mandarin particle ends the clause; after "um" it only marks a pause.
        ends_clause = word.language == MANDARIN and kept and kept[-1].text[-1].isalnum()
        if kept and (ends_clause or word is words[-1]):
            punctuation = word.text.removeprefix(word.text.rstrip(PUNCTUATION + CLOSING_MARKS))
            kept[-1] = replace(kept[-1], text=kept[-1].text.rstrip(PUNCTUATION) + punctuation)
    if kept and words[0].text[0].isupper() and kept[0].text.islower():
        kept[0] = replace(kept[0], text=kept[0].text.capitalize())
    return kept
