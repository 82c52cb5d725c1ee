"""Resumable multi-file jobs: input discovery, execution and output directories."""
