"""Turbo in PyTorch, as diglot's graphs compute it, with trainable low-rank updates."""

from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from diglot.audio.features import compute_log_mel
from diglot.utils.time_units import SAMPLES_PER_FRAME
from diglot.whisper.checkpoint import TURBO_DIMENSIONS
from diglot.whisper.encoder import FULL_RATE_LAYER_COUNT, HEAD_LAYERS, WINDOW_FRAMES
from diglot.whisper.padding import SINK_FRAME_COUNT, PaddingCache

BAND_COUNT, ENCODER_LAYER_COUNT, DECODER_LAYER_COUNT = TURBO_DIMENSIONS
HEAD_WIDTH = 64
NOISE_FRAMES = 25  # at the start of the window that the padding is computed from


class Encoding(NamedTuple):
    states: torch.Tensor  # [batch_size, row_count, width]
    bias: torch.Tensor  # [row_count]: the log of each row's frame count
    layers: list[torch.Tensor]  # each of `HEAD_LAYERS`, with a row per frame


class LowRankUpdate(nn.Module):
    def __init__(self, output_width, input_width, rank):
        super().__init__()
        self.down = nn.Parameter(torch.randn(rank, input_width) * input_width**-0.5)
        self.up = nn.Parameter(torch.zeros(output_width, rank))


class Whisper:
    """`updates` maps the names of linear layers to a `LowRankUpdate` each."""

    def __init__(self, weights, device, dtype):
        self.weights, self.device, self.dtype, self.updates = weights, device, dtype, {}
        self._tensors = {}

    def get_tensor(self, name):
        if name not in self._tensors:
            dtype = torch.float32 if "norm" in name else self.dtype
            tensor = torch.tensor(self.weights[name]) if name in self.weights else None
            self._tensors[name] = tensor if tensor is None else tensor.to(self.device, dtype)
        return self._tensors[name]

    @torch.no_grad()
    def compute_padding(self):
        """Compute the equivalent of a `PaddingCache`, which depends on `updates`."""
        noise = np.random.default_rng(0).normal(0, 0.15, NOISE_FRAMES * SAMPLES_PER_FRAME)
        window = np.pad(noise, (0, WINDOW_FRAMES * SAMPLES_PER_FRAME - len(noise)))
        mel = torch.tensor(compute_log_mel(window.astype(np.float32), BAND_COUNT))
        hidden = self._convolve(mel[None].to(self.device))
        hidden, cached = hidden + self.get_tensor("encoder.embed_positions.weight"), []
        for index in range(ENCODER_LAYER_COUNT):
            inputs = self._project_query_key_value(hidden, f"encoder.layers.{index}")
            hidden = self._apply_encoder_layer(hidden, f"encoder.layers.{index}", inputs, None)
            cached.append(torch.cat(inputs[1:]))
        empty = np.zeros((0, WINDOW_FRAMES, 0), np.float32)
        peaks = hidden[0].abs().amax(1).cpu().numpy()
        self._boundaries = PaddingCache.from_frames(empty, empty, peaks).boundaries
        groups = np.searchsorted(self._boundaries, np.arange(WINDOW_FRAMES), "right") - 1
        means = functional.one_hot(torch.tensor(groups, device=self.device)).T[:-1].float()
        self._group_bias = means.sum(1).log()
        means /= means.sum(1, keepdim=True)
        self._padding = [(means @ each.float()).to(self.dtype) for each in cached]

    def encode_mel(self, mel, stride=1, sink_stride=1):
        """`mel` ends in silence, the last `SINK_FRAME_COUNT` frames of which are the sinks."""
        frames, table = self._convolve(mel), self.get_tensor("encoder.embed_positions.weight")
        count = frames.shape[1] - SINK_FRAME_COUNT
        sinks = (frames[:, count:] + table[-SINK_FRAME_COUNT:])[:, ::sink_stride]
        hidden = torch.cat([frames[:, :count] + table[:count], sinks], 1)
        bias = torch.zeros(hidden.shape[1], device=self.device)
        bias[count:] = np.log(sink_stride)
        first, layers = int(np.searchsorted(self._boundaries[:-1], count)), []
        for index in range(ENCODER_LAYER_COUNT):
            if index == FULL_RATE_LAYER_COUNT and stride > 1:
                hidden = hidden.unflatten(1, (-1, stride)).mean(2)
                bias = bias[::stride] + np.log(stride)
            layer = f"encoder.layers.{index}"
            query, *inputs = self._project_query_key_value(hidden, layer)
            padding = self._padding[index][:, None, first:].expand(-1, len(mel), -1, -1)
            inputs = [query, *(torch.cat(each, 1) for each in zip(inputs, padding, strict=True))]
            key_bias = torch.cat([bias, self._group_bias[first:]])
            hidden = self._apply_encoder_layer(hidden, layer, inputs, key_bias)
            if index + 1 in HEAD_LAYERS:
                repeat_count = stride if index >= FULL_RATE_LAYER_COUNT else 1
                layers.append(hidden.repeat_interleave(repeat_count, 1)[:, :count])
        return Encoding(self._apply_norm(hidden, "encoder.layer_norm"), bias, layers)

    def decode_tokens(self, token_ids, encoding):
        """Return the decoder's last hidden states."""
        positions = self.get_tensor("decoder.embed_positions.weight")[: token_ids.shape[1]]
        hidden = self.get_tensor("decoder.embed_tokens.weight")[token_ids].float() + positions
        for index in range(DECODER_LAYER_COUNT):
            layer = f"decoder.layers.{index}"
            attended = _attend(self._project_query_key_value(hidden, layer), None, is_causal=True)
            hidden = hidden + self._apply_linear(attended, f"{layer}.self_attn.out_proj")
            normed = self._apply_norm(hidden, f"{layer}.encoder_attn_layer_norm")
            sources = {"q": normed, "k": encoding.states, "v": encoding.states}
            inputs = [
                self._apply_linear(source, f"{layer}.encoder_attn.{part}_proj")
                for part, source in sources.items()
            ]
            attended = _attend(inputs, encoding.bias)
            hidden = hidden + self._apply_linear(attended, f"{layer}.encoder_attn.out_proj")
            hidden = self._apply_feed_forward(hidden, layer)
        return self._apply_norm(hidden, "decoder.layer_norm")

    def compute_logits(self, hidden):
        return (hidden @ self.get_tensor("decoder.embed_tokens.weight").T).float()

    def _convolve(self, mel):
        for name, stride in (("encoder.conv1", 1), ("encoder.conv2", 2)):
            mel = functional.conv1d(mel.to(self.dtype), *self._get_parameters(name), stride, 1)
            mel = functional.gelu(mel)
        return mel.mT.float()

    def _project_query_key_value(self, hidden, layer):
        reduced = normed = self._apply_norm(hidden, f"{layer}.self_attn_layer_norm")
        if self._has_linear(f"{layer}.self_attn.basis"):
            reduced = self._apply_linear(normed, f"{layer}.self_attn.basis")
        sources = {"q": reduced, "k": reduced, "v": normed}
        return [self._apply_linear(x, f"{layer}.self_attn.{p}_proj") for p, x in sources.items()]

    def _apply_encoder_layer(self, hidden, layer, inputs, bias):
        hidden = hidden + self._apply_linear(_attend(inputs, bias), f"{layer}.self_attn.out_proj")
        return self._apply_feed_forward(hidden, layer)

    def _apply_feed_forward(self, hidden, layer):
        normed = self._apply_norm(hidden, f"{layer}.final_layer_norm")
        if self._has_linear(f"{layer}.basis"):
            normed = self._apply_linear(normed, f"{layer}.basis")
        if self._has_linear(f"{layer}.bypass"):
            hidden = hidden + self._apply_linear(normed, f"{layer}.bypass")
        inner = functional.gelu(self._apply_linear(normed, f"{layer}.fc1"))
        return hidden + self._apply_linear(inner, f"{layer}.fc2")

    def _apply_norm(self, hidden, name):
        normed = functional.layer_norm(hidden, hidden.shape[-1:], *self._get_parameters(name))
        return normed.to(self.dtype)

    def _apply_linear(self, hidden, name):
        rows = hidden.flatten(0, 1)
        output = functional.linear(rows, *self._get_parameters(name))
        if update := self.updates.get(name):
            output.addmm_(rows @ update.down.to(self.dtype).T, update.up.to(self.dtype).T)
        return output.unflatten(0, hidden.shape[:2])

    def _has_linear(self, name):
        return self.get_tensor(f"{name}.weight") is not None

    def _get_parameters(self, name):
        return self.get_tensor(f"{name}.weight"), self.get_tensor(f"{name}.bias")


def _attend(inputs, bias, is_causal=False):
    heads = [each.unflatten(2, (-1, HEAD_WIDTH)).transpose(1, 2) for each in inputs]
    mask = bias if bias is None else bias.to(heads[0].dtype)[None, None, None]
    attended = functional.scaled_dot_product_attention(*heads, mask, is_causal=is_causal)
    return attended.transpose(1, 2).flatten(2)
