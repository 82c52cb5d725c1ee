"""Conversion between written numbers and spoken words."""

from diglot.text.numbers.verbalization import verbalize_numbers

__all__ = ["verbalize_numbers"]
