"""Training of the language identification models."""
