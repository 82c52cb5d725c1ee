"""Training of the built-in speaker embedding."""
