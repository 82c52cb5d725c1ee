"""One phone set for both languages: pinyin and ARPAbet, merged where their IPA agrees.

Mandarin's unaspirated and aspirated stops map to English's voiced and voiceless stops.
Tone and stress are omitted.
"""

import re
from functools import cache

from diglot.text.languages import MANDARIN

type Pronunciation = tuple[int, ...]

BROAD_CLASSES = {
    "plosive": "p b t d k ɡ",
    "affricate": "tʃ dʒ ts tsʰ ʈʂ ʈʂʰ tɕ tɕʰ",
    "fricative": "f v θ ð s z ʃ ʒ ʂ ɕ h",
    "nasal": "m n ŋ",
    "approximant": "l ɹ ʐ j w ɥ",
    "vowel": "i ɪ y ɨ u ʊ ɛ ə ɤ ɚ ʌ ɔ æ a ɑ eɪ aɪ ɔɪ oʊ aʊ",
}
BLANK = 0
PHONES = ("_", *" ".join(BROAD_CLASSES.values()).split())
_MANDARIN_SYMBOLS = {"b": "p", "p": "pʰ", "d": "t", "t": "tʰ", "ɡ": "k", "k": "kʰ", "h": "x"}


def to_phone_ids(ipa: str) -> Pronunciation:
    return tuple(map(PHONES.index, ipa.split()))


def _parse_table(entries: str) -> dict[str, Pronunciation]:
    """Parse `name phone phone, name phone, …`."""
    pairs = (entry.strip().partition(" ") for entry in entries.split(","))
    return {name: to_phone_ids(ipa) for name, _, ipa in pairs}


_ARPABET = _parse_table(
    """AA ɑ, AE æ, AH ʌ, AH0 ə, AO ɔ, AW aʊ, AY aɪ, B b, CH tʃ, D d, DH ð, EH ɛ, ER ɚ, EY eɪ, F f,
    G ɡ, HH h, IH ɪ, IY i, JH dʒ, K k, L l, M m, N n, NG ŋ, OW oʊ, OY ɔɪ, P p, R ɹ, S s, SH ʃ, T t,
    TH θ, UH ʊ, UW u, V v, W w, Y j, Z z, ZH ʒ"""
)
_INITIALS = _parse_table(
    """b b, p p, m m, f f, d d, t t, n n, l l, g ɡ, k k, h h, j tɕ, q tɕʰ, x ɕ, zh ʈʂ, ch ʈʂʰ,
    sh ʂ, r ʐ, z ts, c tsʰ, s s"""
)
_FINALS = _parse_table(
    """a a, o ɔ, e ɤ, ê ɛ, er ɚ, ai aɪ, ei eɪ, ao aʊ, ou oʊ, an a n, en ə n, ang ɑ ŋ, eng ə ŋ,
    ong ʊ ŋ, i i, ia j a, io j ɔ, ie j ɛ, iao j aʊ, iu j oʊ, iou j oʊ, ian j ɛ n, in i n,
    iang j ɑ ŋ, ing i ŋ, iong j ʊ ŋ, u u, ua w a, uo w ɔ, uai w aɪ, ui w eɪ, uei w eɪ, uan w a n,
    un w ə n, uen w ə n, uang w ɑ ŋ, ueng w ə ŋ, uong w ə ŋ, v y, ve ɥ ɛ, van ɥ ɛ n, vn y n,
    -i ɨ, m m, n ə n, ng ə ŋ"""
)
# Undo pinyin's spelling rules, which leaves an initial and a final from the tables.
_RESPELLINGS = (
    ("^yu", "v"),
    ("^yi?", "i"),
    ("^wu?", "u"),
    ("(?<=[jqx])u", "v"),
    ("(?<=[bpmf])o$", "uo"),
    ("(?<=[zcshr])i$", "-i"),
)


def from_arpabet(symbols: str) -> Pronunciation:
    """Convert CMUdict's `HH AH0 L OW1`."""
    keys = (symbol if symbol == "AH0" else symbol.rstrip("012") for symbol in symbols.split())
    return tuple(phone for key in keys for phone in _ARPABET[key])


@cache
def from_pinyin(syllable: str) -> Pronunciation:
    """Convert one toneless syllable, with `v` for ü. Invalid pinyin gives no phones."""
    for pattern, replacement in _RESPELLINGS:
        syllable = re.sub(pattern, replacement, syllable)
    for initial_length in range(3):
        initial, final = syllable[:initial_length], syllable[initial_length:]
        if final in _FINALS and (not initial or initial in _INITIALS):
            return _INITIALS.get(initial, ()) + _FINALS[final]
    return ()


def to_ipa(phone_id: int, language: str) -> str:
    """Return the IPA symbol of a phone of the merged set, as it is realized in `language`."""
    symbol = PHONES[phone_id]
    return _MANDARIN_SYMBOLS.get(symbol, symbol) if language == MANDARIN else symbol
