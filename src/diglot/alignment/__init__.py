"""CTC forced alignment of words and phones."""
