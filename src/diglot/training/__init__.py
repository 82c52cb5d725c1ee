"""Train a Listener, or teach one a language. No other package imports torch."""
