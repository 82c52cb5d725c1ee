"""Readers of corpus manifests: recordings with their reference annotations."""
