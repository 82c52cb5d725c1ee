"""An HTTP server that implements OpenAI's transcription API, plus identify and segment."""
