"""Letter-to-sound rules, for English words that the dictionary lacks."""

import re

from diglot.lexicon.phones import Pronunciation, to_phone_ids

_CONSONANT = "[b-df-hj-np-tvxz]"
_TENSE = f"(?={_CONSONANT}(?:e[sd]?|ing|ion)$)"  # as in "made", "making" and "nation"

# Regex to IPA. At each position, the first rule that matches applies.
# fmt: off
_RULES = {
    "[ts]ion": "ʃ ə n", "ture": "tʃ ɚ", "ous$": "ə s", "igh": "aɪ", "[ao]ugh": "ɔ", "^kn": "n",
    "^wr": "ɹ", "^x": "z", "(?<=[td])ed$": "ɪ d", "(?<=..[pkfsh])ed$": "t", "(?<=...)ed$": "d",
    f"(?<=.{_CONSONANT})le$": "ə l", "(?<=..[cgsxzh])es$": "ɪ z",
    f"(?<=.{_CONSONANT})e(?=s?$)": "",
    "sch": "ʃ", "t?ch": "tʃ", "sh": "ʃ", "th": "θ", "ph": "f", "wh": "w", "gh": "ɡ", "ck": "k",
    "qu": "k w", "dg": "dʒ", "ng(?!e)": "ŋ", "n(?=k)": "ŋ", "s?c(?=[eiy])": "s", "g(?=[ey])": "dʒ",
    "(?<=[bdglmnrvwyaeo])s$": "z",
    "e[ea]": "i", "oo": "u", "a[iy]": "eɪ", "o[iy]": "ɔɪ", "o[aw]": "oʊ", "ou": "aʊ",
    "a[uw]": "ɔ", "e[uw]|ue": "u", "ie|ey$": "i", "e[iy]": "eɪ",
    "er+": "ɚ", "[iu]r(?![aeiou])": "ɚ", "(?<=...)[ao]r(?=s?$)": "ɚ", "ar(?!r)": "ɑ ɹ",
    "or+": "ɔ ɹ",
    f"a{_TENSE}": "eɪ", f"e{_TENSE}": "i", f"[iy]{_TENSE}": "aɪ", f"o{_TENSE}": "oʊ",
    f"u(?={_CONSONANT}[aeiouy])": "u", f"o(?=s?$|{_CONSONANT}[aeou])": "oʊ",
    "y(?=[aeou])": "j", "[eiy]$|i(?=[aou])": "i", "u$": "u",
    "(?<=...)[aeou](?=[lmns]?[ts]?$)": "ə",
    "a": "æ", "e": "ɛ", "[iy]": "ɪ", "o": "ɑ", "u": "ʌ",
    "[cqk]+": "k", "g+": "ɡ", "j": "dʒ", "r+": "ɹ", "x": "k s",
    **{f"{letter}+": letter for letter in "bdfhlmnpstvwz"},
}
# fmt: on
_PATTERN = re.compile("|".join(f"({pattern})" for pattern in _RULES))
_RULE_PHONES = [to_phone_ids(ipa) for ipa in _RULES.values()]


def predict_pronunciation(word: str) -> Pronunciation:
    """Predict the phones of the lowercase `word`."""
    rule_numbers = (match.lastindex or 0 for match in _PATTERN.finditer(word))
    return tuple(phone for number in rule_numbers for phone in _RULE_PHONES[number - 1])
