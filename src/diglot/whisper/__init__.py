"""Whisper on ONNX Runtime in int8, built from the official weights at first use."""
