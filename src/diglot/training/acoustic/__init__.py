"""Training of the phone and frame-language heads."""
