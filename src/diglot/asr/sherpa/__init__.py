"""The recognizer for models that sherpa-onnx runs."""
