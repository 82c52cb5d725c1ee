"""The order of the transcription stages, and post-processing."""
