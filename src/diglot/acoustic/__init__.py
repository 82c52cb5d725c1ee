"""The acoustic model: phone and language posteriors from an encoder, and the model bundle."""
