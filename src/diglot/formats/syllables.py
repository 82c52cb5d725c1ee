"""Group a word's phones into syllables."""

from collections.abc import Sequence
from itertools import pairwise

from diglot.annotation.results import Interval, Word
from diglot.lexicon.pinyin import to_toned_pinyin
from diglot.text.languages import MANDARIN

_VOWEL_LETTERS = frozenset("iɪyɨuʊɛəɤɚʌɔæaɑeo")
_ENGLISH_ONSET_CLUSTERS = frozenset(
    """pɹ bɹ tɹ dɹ kɹ ɡɹ fɹ θɹ ʃɹ pl bl kl ɡl fl sl tw dw kw ɡw sw θw pj bj kj ɡj fj vj mj hj
    sp st sk sm sn sf spɹ stɹ skɹ spl skw spj skj""".split()  # noqa: SIM905
)


def get_syllables(word: Word) -> list[Interval]:
    """Return one interval per vowel of `word.phones`, labeled in IPA."""
    phones = word.phones or ()
    symbols = [phone.phone for phone in phones]
    nuclei = [index for index, symbol in enumerate(symbols) if symbol[:1] in _VOWEL_LETTERS]
    codas = [_count_english_coda(symbols[left + 1 : right]) for left, right in pairwise(nuclei)]
    if word.language == MANDARIN:
        pinyin = to_toned_pinyin(word.text).split()
        if len(pinyin) == len(nuclei):  # else the word has digits or Latin letters
            codas = [syllable.endswith(("n", "ng")) for syllable in pinyin]
    boundaries = [index + 1 + coda for index, coda in zip(nuclei[:-1], codas, strict=False)]
    return [
        Interval(phones[start].start, phones[end - 1].end, "".join(symbols[start:end]))
        for start, end in pairwise([0, *boundaries, len(phones)] if phones else [])
    ]


def _count_english_coda(consonants: Sequence[str]) -> int:
    """Return how many intervocalic `consonants` end a syllable, by the maximal onset principle."""
    for count in range(len(consonants)):
        onset = consonants[count:]
        if "".join(onset) in _ENGLISH_ONSET_CLUSTERS or (len(onset) == 1 and onset != ["ŋ"]):
            return count
    return len(consonants)
