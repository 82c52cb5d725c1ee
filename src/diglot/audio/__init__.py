"""Decoding, resampling, voice activity detection and endpointing."""
