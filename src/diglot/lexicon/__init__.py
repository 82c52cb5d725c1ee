"""The phone set, and grapheme-to-phoneme conversion for Mandarin and English."""
