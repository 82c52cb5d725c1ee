"""Whisper's decoder, with one key-value cache that all beams share as a tree."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from diglot.runtime.sessions import RuntimeConfig
from diglot.utils.arrays import BoolArray, FloatArray, log_softmax
from diglot.whisper.config import Config
from diglot.whisper.encoder import CrossAttentionCache, EncoderOutput

MASKED_LOGIT = np.float32(-1e9)
MAX_STALE_CACHE_ENTRIES = 24  # of pruned beams, before the cache is compacted


class Decoder:
    def __init__(self, directory: Path, runtime: RuntimeConfig) -> None:
        self.config = config = Config.read(directory)
        self._projection = runtime.create_session(directory / "memory.onnx")
        self._session = runtime.per_worker.create_session(directory / "decoder.onnx", spin=True)
        self._cache_names = [f"{kv}{i}" for i in range(config.decoder_layers) for kv in "kv"]

    def get_cross_attention(self, output: EncoderOutput) -> CrossAttentionCache:
        """Return the keys and values of `output`, which are computed on first use."""
        if output.cross_attention is None:
            names = [each.name for each in self._projection.get_outputs()]
            values = self._projection.run(names, {"states": output.states[None]})
            tensors = dict(zip(names, values, strict=True))
            output.cross_attention = CrossAttentionCache(tensors, output.bias, output.row_indices)
        return output.cross_attention

    def score_first_token(
        self,
        cross_attention: CrossAttentionCache,
        token_id: int,
        frame_masks: BoolArray,
        output_names: Sequence[str],
    ) -> list[FloatArray]:
        """Decode `token_id` once per row of `frame_masks`. Each output has a row per mask."""
        row_count = len(frame_masks)
        bias = np.tile(cross_attention.bias, (row_count, 1))
        mask_indices, frame_indices = np.nonzero(~frame_masks)
        bias[mask_indices, cross_attention.row_indices[frame_indices]] = MASKED_LOGIT
        token_ids, mask = [token_id] * row_count, np.eye(row_count, dtype=bool)
        outputs = self._run(cross_attention, token_ids, mask, [], output_names, row_count, bias)
        return [output[0] for output in outputs]

    def compute_alignment_attention(
        self, cross_attention: CrossAttentionCache, token_ids: Sequence[int]
    ) -> FloatArray:
        """Return the alignment heads' weights: [head_count, token_count, frame_count]."""
        heads = self.config.alignment_heads
        layers = sorted({layer for layer, _ in heads})
        names, mask = [f"attention{layer}" for layer in layers], np.tri(len(token_ids), dtype=bool)
        outputs = self._run(cross_attention, token_ids, mask, [], names)
        logits = [outputs[layers.index(layer)][0, head] for layer, head in heads]
        return np.exp(log_softmax(np.array(logits)[..., cross_attention.row_indices]))

    def decode_step(
        self,
        cross_attention: CrossAttentionCache,
        token_ids: Sequence[int],
        mask: BoolArray,
        past: list[FloatArray],
        row_count: int,
    ) -> tuple[FloatArray, list[FloatArray]]:
        """Return the log probabilities after the last `row_count` tokens, and the new cache."""
        names = ["log_probs", *(f"present_{name}" for name in self._cache_names)]
        log_probs, *present = self._run(cross_attention, token_ids, mask, past, names, row_count)
        return log_probs[0], present

    def _run(
        self,
        cross_attention: CrossAttentionCache,
        token_ids: Sequence[int],
        mask: BoolArray,
        past: list[FloatArray],
        output_names: Sequence[str],
        row_count: int = 1,
        bias: FloatArray | None = None,
    ) -> list[FloatArray]:
        """Run the graph. `mask` marks the cached and new tokens that each new token attends to."""
        empty = np.zeros((1, self.config.head_count, 0, self.config.head_width), np.float32)
        past = past or [empty] * len(self._cache_names)
        bias = np.tile(cross_attention.bias, (len(token_ids), 1)) if bias is None else bias
        inputs = {
            "tokens": np.array([token_ids], np.int64),
            "positions": mask.sum(axis=1, dtype=np.int64)[None] - 1,
            "output_indices": np.arange(len(token_ids) - row_count, len(token_ids), dtype=np.int64),
            "mask": np.where(mask, np.float32(0), MASKED_LOGIT)[None, None],
            "memory_bias": bias[None, None],
            **{f"past_{name}": cache for name, cache in zip(self._cache_names, past, strict=True)},
            **cross_attention.tensors,
        }
        outputs: list[FloatArray] = self._session.run(output_names, inputs)
        return outputs


class BeamDecoder:
    """The `TokenDecoder` for one utterance and one prompt."""

    def __init__(
        self, decoder: Decoder, cross_attention: CrossAttentionCache, prompt: Sequence[int]
    ) -> None:
        self.max_token_count = decoder.config.max_token_count - len(prompt)
        self._decoder, self._cross_attention, self._prompt = decoder, cross_attention, prompt
        self._cache: list[FloatArray] = []
        self._ancestors = np.ones((1, len(prompt)), bool)  # [beam_count, cache entry count]

    def score_prompt(self) -> FloatArray:
        causal_mask = np.tri(len(self._prompt), dtype=bool)
        log_probs, self._cache = self._decoder.decode_step(
            self._cross_attention, self._prompt, causal_mask, [], row_count=1
        )
        return log_probs

    def score_tokens(self, token_ids: Sequence[int], parent_indices: Sequence[int]) -> FloatArray:
        ancestors = self._ancestors[list(parent_indices)]
        active_entries = np.flatnonzero(ancestors.any(axis=0))
        if ancestors.shape[1] - len(active_entries) > MAX_STALE_CACHE_ENTRIES:
            self._cache = [cache.take(active_entries, axis=2) for cache in self._cache]
            ancestors = ancestors[:, active_entries]
        self._ancestors = np.hstack([ancestors, np.eye(len(token_ids), dtype=bool)])
        log_probs, self._cache = self._decoder.decode_step(
            self._cross_attention, token_ids, self._ancestors, self._cache, len(token_ids)
        )
        return log_probs
