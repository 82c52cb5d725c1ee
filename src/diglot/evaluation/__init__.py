"""Measure transcripts and language names against a manifest."""
