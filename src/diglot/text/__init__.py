"""Text normalization, tokenization and language codes."""
