"""The scoring tokenizer, shared by references and hypotheses."""

import re
import unicodedata

from diglot.text.mandarin import to_script
from diglot.text.numbers import verbalize_numbers
from diglot.text.units import UNIT_PATTERN

_TAG_PATTERN = re.compile(r"\[[^\]]*\]")


def tokenize_text(text: str) -> list[str]:
    """Return simplified Han characters and lowercase Latin words, with numbers verbalized."""
    text = _TAG_PATTERN.sub(" ", unicodedata.normalize("NFKC", text)).lower().replace("’", "'")
    return UNIT_PATTERN.findall(
        verbalize_numbers(to_script(text, "simplified")).replace("〇", "零")
    )
