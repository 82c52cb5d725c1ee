"""The recognizer protocol and its implementations."""
