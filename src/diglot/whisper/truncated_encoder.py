"""The first layers of Whisper's encoder, as a graph of their own."""

from pathlib import Path

import numpy as np

from diglot.audio.features import compute_log_mel
from diglot.runtime.cache import get_cache_root, get_cached_directory
from diglot.utils.arrays import FloatArray
from diglot.whisper.checkpoint import Checkpoint
from diglot.whisper.encoder import run_encoder_graph
from diglot.whisper.padding import PaddingCache
from diglot.whisper.subsampling import RowLayout

GRAPH_FILENAME = "encoder.onnx"


class TruncatedEncoder:
    """ONNX Runtime runs a whole graph whichever outputs are requested, so this one is cut."""

    def __init__(self, checkpoint: Checkpoint, layer_count: int) -> None:
        source = checkpoint.directory
        self._output_names = [f"layer{index + 1}" for index in range(layer_count)]
        self._config = checkpoint.config
        self.directory = get_cached_directory(
            f"{source.relative_to(get_cache_root())}--{layer_count}-layers",
            lambda output_directory: self._extract_graph(source, output_directory),
        )
        self._session = checkpoint.runtime.create_session(self.directory / GRAPH_FILENAME)

    def encode_waveform(self, waveform: FloatArray) -> FloatArray:
        """Return the output of each layer: [frame_count, layer_count, width]."""
        mel = compute_log_mel(waveform, self._config.mel_bands)
        layout = RowLayout.from_frame_count(mel.shape[1] // 2)
        inputs = PaddingCache.create_empty(self._config).build_inputs(layout, layout)
        layers = run_encoder_graph(self._session, mel, layout, self._output_names, **inputs)
        return np.stack(layers, axis=1)

    def _extract_graph(self, source: Path, output_directory: Path) -> None:
        import onnx  # slow to import, and most runs find the graph cached

        model = onnx.load(source / GRAPH_FILENAME)
        input_names = [each.name for each in model.graph.input]
        model = onnx.utils.Extractor(model).extract_model(input_names, self._output_names)
        onnx.save(
            model,
            output_directory / GRAPH_FILENAME,
            save_as_external_data=True,
            location="encoder.weights",
        )
