"""Spelling rules that distinguish ʌ from ə, which are both AH in CMUdict without stress marks."""

import re

_VOWEL_PHONE = re.compile("[AEIOU]")
_SILENT_E = r"(?<=som)e|(?<=ev)e(?=ry)|(?<=[aiou][^aeiou])e(?=[^aeioudnr]{2})"
_NUCLEUS_SPELLING = re.compile(
    f"(?<=[qg])u[aeio]+|(?!{_SILENT_E})(?:[aeiou]+y?|y(?![aeou]))|^w(?![aeiouyhr])"
)
_STRESSED_IN_MONOSYLLABLE = re.compile("u|o(?!$)|wh?a")
# Matched at the first letter of a nucleus.
_STRESSED_IN_POLYSYLLABLE = re.compile(
    r"""
    ^u(?!pon|n(?:til|less))                         # under, upper; not upon
    | (?<=^s)u(?!pp[lor]|cc|gg|ff?ici|rr|s[pt]|bm)  # sudden; not support
    | (?<!^s)(?<!^)(?<![aeiou][^aeiou])u(?![aeiour]|l[aeiouy]|[ms](?:es|'?s)?$|men|(?<=fu)l)
    | (?<=[aeiou][^aeiou])u(?=[^aeiouy]{2})(?!(?<=fu)l|[ms]'?s$)  # result; not regular
    | o(?=th|o|es|ugh|u(?:[bp]l|n[tg]|ch|si|the)|(?<!pro)v[ei]|ne(?:'s)?$|n(?:th|ey|d[aeo]|[gk])|z)
    | (?:(?<=^[sc])|(?<=bec))o(?=m(?:e|ing|fort|pan[iy](?!o))|lou?r)  # some, color; not compare
    | (?<=wh)a | ^w                                 # whatever; the name of the letter
    """,
    re.VERBOSE,
)


def mark_reduced_vowels(word: str, symbols: str) -> str:
    """Return the ARPAbet `symbols` of `word`, with AH0 for each AH that is probably unstressed."""
    phones = symbols.split()
    if "AH" not in phones:
        return symbols
    vowel_indices = [index for index, phone in enumerate(phones) if _VOWEL_PHONE.match(phone)]
    offsets = (match.start() for match in _NUCLEUS_SPELLING.finditer(word))
    for index in vowel_indices:
        if len(vowel_indices) == 1:
            is_stressed = _STRESSED_IN_MONOSYLLABLE.search(word)
        else:
            is_stressed = _STRESSED_IN_POLYSYLLABLE.match(word, next(offsets, len(word)))
        if phones[index] == "AH" and not is_stressed:
            phones[index] = "AH0"
    return " ".join(phones)
