"""Speaker diarization: embeddings, change detection and clustering."""
