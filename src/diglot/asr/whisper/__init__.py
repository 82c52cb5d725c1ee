"""The Whisper recognizer: prompts, detokenization and attention alignment."""
