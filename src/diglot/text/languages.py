"""Conversion between language names, BCP 47 codes and user-defined labels."""

import re
import unicodedata
from collections.abc import Iterable

from diglot.errors import UsageError

MANDARIN, ENGLISH, CANTONESE = "zh", "en", "yue"
CODE_SWITCH_LANGUAGES = (MANDARIN, ENGLISH)
MIXED_LANGUAGE = "zh+en"  # Mandarin, English or a mix of them
UNKNOWN_LANGUAGE = "und"  # speech in a language that is not enrolled
NO_SPEECH = "zxx"
OTHER_LANGUAGE = "other"  # the `lvcsr` method's third class
DIALECTS = (CANTONESE, "nan", "wuu", "hak")  # Sinitic languages other than Mandarin
# The target languages, which have a higher prior.
MAIN_LANGUAGES = (*CODE_SWITCH_LANGUAGES, *DIALECTS, "ja", "ko", "es", "de")
MAX_LABEL_LENGTH = 40

_WHISPER_LANGUAGES = frozenset(
    """af am ar as az ba be bg bn bo br bs ca cs cy da de el en es et eu fa fi fo fr gl gu ha haw he
    hi hr ht hu hy id is it ja jv ka kk km kn ko la lb ln lo lt lv mg mi mk ml mn mr ms mt my ne nl
    nn no oc pa pl ps pt ro ru sa sd si sk sl sn so sq sr su sv sw ta te tg th tk tl tr tt uk ur uz
    vi yi yo yue zh""".split()  # noqa: SIM905
)
_NAMES = {
    "zh": "Mandarin",
    "en": "English",
    "yue": "Cantonese",
    "nan": "Minnan",
    "wuu": "Wu",
    "hak": "Hakka",
    UNKNOWN_LANGUAGE: "unknown language",
    NO_SPEECH: "no speech",
    OTHER_LANGUAGE: "neither Mandarin nor English",
}
_ALIASES = {
    **{code: code for code in (*_WHISPER_LANGUAGES, *_NAMES)},
    **{name.lower(): code for code, name in _NAMES.items()},
    **dict.fromkeys(["cmn", "putonghua", "普通话", "普通話", "国语", "國語", "华语", "華語"], "zh"),
    **dict.fromkeys(["广东话", "廣東話"], "yue"),
    **dict.fromkeys(["hokkien", "taiwanese", "闽南语", "台语", "台語"], "nan"),
    **dict.fromkeys(["shanghainese", "上海话", "上海話"], "wuu"),
    "farsi": "fa",
    "fil": "tl",
    "nb": "no",
}


def to_code(language: str) -> str:
    """Return the code of a tag or an exact name: `cmn`, `zh-CN` and `Mandarin` all give `zh`.

    Any other text is a user-defined label, which is returned in lower case, with hyphens for
    spaces and punctuation.
    """
    name = unicodedata.normalize("NFKC", language).strip().lower()
    if name in _ALIASES:
        return _ALIASES[name]
    label = "-".join(
        "".join(char if unicodedata.category(char)[0] in "LMN" else " " for char in name).split()
    )
    if not 0 < len(label) <= MAX_LABEL_LENGTH:
        raise UsageError(
            f"invalid language {language!r}: give a code such as zh or en,"
            f" or a label of 1 to {MAX_LABEL_LENGTH} letters and digits"
        )
    code = _parse_tag(label) or _find_exact_name(name) or label
    return _ALIASES.get(code, code)


def to_codes(languages: str | Iterable[str]) -> tuple[str, ...]:
    """Parse a list of languages, or one string of them such as `zh,en` or `zh+en`."""
    names = re.split("[,+，]", languages) if isinstance(languages, str) else languages
    codes = tuple(dict.fromkeys(to_code(name) for name in names if name.strip()))
    if not codes:
        raise UsageError("the list of languages is empty")
    return codes


def to_name(code: str) -> str:
    """Return the English name of `code`. A user-defined label is its own name."""
    if code in _NAMES:
        return _NAMES[code]
    import langcodes

    return langcodes.get(code).display_name() if _parse_tag(code) else code


def is_writable(code: str) -> bool:
    """Whether a recognizer can transcribe the language `code`, which may be `MIXED_LANGUAGE`."""
    return code == MIXED_LANGUAGE or code in _WHISPER_LANGUAGES


def _parse_tag(label: str) -> str | None:
    """Return the language subtag, unless `label` is not BCP 47 or has private-use subtags."""
    import langcodes

    if "x" in label.split("-") or not langcodes.tag_is_valid(label):
        return None
    return langcodes.get(label).language or UNKNOWN_LANGUAGE


def _find_exact_name(name: str) -> str | None:
    """Look `name` up in CLDR. `langcodes.find` alone also matches prefixes."""
    import langcodes
    from language_data.names import code_to_names

    try:
        code = langcodes.find(name).language or UNKNOWN_LANGUAGE
    except LookupError:
        return None
    return code if name in map(str.lower, code_to_names(code).values()) else None
