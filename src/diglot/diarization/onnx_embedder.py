"""Speaker embeddings from a 3D-Speaker or WeSpeaker ONNX model, on Kaldi filter banks."""

from pathlib import Path

import kaldi_native_fbank
import numpy as np

from diglot.errors import ModelError
from diglot.runtime.sessions import RuntimeConfig
from diglot.utils.arrays import FloatArray
from diglot.utils.time_units import SAMPLE_RATE

MEL_BANDS = 80
WESPEAKER_INPUT_NAME = "feats"


class OnnxEmbedder:
    """Runs a graph from [batch_size, frame_count, MEL_BANDS] to [batch_size, embedding_size]."""

    def __init__(self, path: Path, runtime: RuntimeConfig) -> None:
        try:
            self._session = runtime.create_session(path)
        except Exception as error:  # ONNX Runtime's exceptions share no other base class
            cause = str(error).strip().partition("\n")[0]
            raise ModelError(f"cannot load speaker model {path}: {cause}") from error
        inputs = self._session.get_inputs()
        if [(len(node.shape), *node.shape[2:]) for node in inputs] != [(3, MEL_BANDS)]:
            raise ModelError(
                f"{path} is not a 3D-Speaker or WeSpeaker model: expected one input of shape"
                f" [batch, frames, {MEL_BANDS}], got {[node.shape for node in inputs]}"
            )
        self._input_name = inputs[0].name

    def embed_waveform(self, waveform: FloatArray) -> FloatArray:
        features = self._compute_filter_banks(waveform)
        inputs = {self._input_name: (features - features.mean(axis=0))[None]}
        embedding: FloatArray = self._session.run(None, inputs)[-1][0]
        return np.nan_to_num(embedding)  # statistics pooling of a single frame gives NaN

    def _compute_filter_banks(self, waveform: FloatArray) -> FloatArray:
        options = kaldi_native_fbank.FbankOptions()
        options.frame_opts.dither = 0
        options.frame_opts.snip_edges = False
        options.mel_opts.num_bins = MEL_BANDS
        if self._input_name == WESPEAKER_INPUT_NAME:  # trained on the scale of 16-bit integers
            options.frame_opts.window_type = "hamming"
            waveform = waveform * 2**15
        extractor = kaldi_native_fbank.OnlineFbank(options)
        extractor.accept_waveform(SAMPLE_RATE, waveform)
        extractor.input_finished()
        return np.array([extractor.get_frame(index) for index in range(extractor.num_frames_ready)])
