"""Where a sentence ends, and where a line should not."""

import re

SENTENCE_TERMINATORS = tuple(".?!。？！؟।")
CLOSING_MARKS = "\"'”’」』》）)]"  # may follow a sentence terminator
# Abbreviations that a name or an example always follows.
PREFIX_ABBREVIATIONS = frozenset("dr. mr. mrs. ms. prof. st. mt. vs. e.g. i.e. cf.".split())  # noqa: SIM905
# Initialisms (U.S., a.m., Ph.D., J.) and other abbreviations, which may also end a sentence.
_ABBREVIATION_PATTERN = re.compile(
    r"(?:[A-Za-z]{1,2}\.){2,}|[A-Z]\.|(?i:etc|inc|ltd|co|corp|jr|sr|dept|approx|fig|vol)\."
)
# After an abbreviation, these capitalized words start a sentence, and others are proper nouns.
_SENTENCE_OPENER_PATTERN = re.compile(
    r"(?:I|We|You|He|She|It|They|The|This|That|These|Those|There|Then|A|An|And|But|So|If|In|On"
    r"|Now|My|Our|Your|His|Her|Their|Let|Please|What|When|Where|Who|Why|How|Do|Is|Are|Can)\b"
)
# Function words that belong to the next word, and clitics that belong to the previous one.
_PROCLITIC_PATTERN = re.compile(
    "(?i:an?|the|my|your|our|their|of|to|in|on|at|for|from|with|and|or|but|i|we|they)"
    "|[把被在从從跟和与與对對给給不没沒很第]"
)
_ENCLITIC_PATTERN = re.compile(r"[的地得了着著过過们們吗嗎呢吧啊呀嘛啦]\W*")


def ends_sentence(word: str, next_word: str) -> bool:
    text = word.rstrip(CLOSING_MARKS)
    if text != word and next_word[0].islower():  # "Really?" he asked
        return False
    if word.lower() in PREFIX_ABBREVIATIONS or (text == "No." and next_word[0].isdigit()):
        return False
    if _ABBREVIATION_PATTERN.fullmatch(word):
        return bool(_SENTENCE_OPENER_PATTERN.match(next_word))
    return text.endswith(SENTENCE_TERMINATORS)


def is_bound_pair(word: str, next_word: str) -> bool:
    """Whether a line break between the words would separate a function word from its phrase."""
    return bool(_PROCLITIC_PATTERN.fullmatch(word) or _ENCLITIC_PATTERN.fullmatch(next_word))
