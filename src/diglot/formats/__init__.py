"""Serialize results as subtitles, annotation files, tables and documents, and parse them back."""
