"""Whisper's encoder and decoder, as three ONNX graphs."""

import numpy as np

from diglot.whisper.config import Config
from diglot.whisper.encoder import FULL_RATE_LAYER_COUNT, HEAD_LAYERS
from diglot.whisper.graph import GraphBuilder


def build_encoder(config: Config, graph: GraphBuilder) -> GraphBuilder:
    """mel and a `PaddingCache` → `states`, and `layer1`, `layer2`…

    The large-v3 family outputs only `HEAD_LAYERS`. After its first `FULL_RATE_LAYER_COUNT` layers,
    each `stride` rows are replaced by their mean.
    """
    value = _embed_frames(graph, config)
    bias = graph.add_input("bias", [1, 1, "rows", "keys"])
    graph.add_input("output_indices", ["outputs"], np.int64)
    for index in range(config.encoder_layers):
        if config.is_large_v3 and index == FULL_RATE_LAYER_COUNT:
            value = _pool_rows(graph, config, value)
            bias = graph.add_input("pooled_bias", [1, 1, "pooled_rows", "pooled_keys"])
        layer = f"encoder.layers.{index}"
        inputs = _append_padding(
            graph, config, _project_query_key_value(graph, value, layer), index
        )
        attended = graph.apply(
            "MultiHeadAttention", *inputs, "", "", bias, num_heads=config.head_count
        )
        value = graph.apply_residual_linear(value, attended, f"{layer}.self_attn.out_proj")
        value = _apply_feed_forward(graph, value, layer)
        if not config.is_large_v3 or index + 1 in HEAD_LAYERS:
            graph.add_output(f"layer{index + 1}", value)
    graph.add_output("hidden", graph.apply("Gather", value, "output_indices", axis=1))
    graph.add_output("states", graph.apply_layer_norm(value, "encoder.layer_norm"))
    return graph


def _pool_rows(graph: GraphBuilder, config: Config, value: str) -> str:
    stride = graph.add_input("stride", [1], np.int64)
    shape = graph.add_constant([1, -1]), stride, graph.add_constant([config.width])
    groups = graph.apply("Reshape", value, graph.apply("Concat", *shape, axis=0))
    return graph.apply("ReduceMean", groups, graph.add_constant([2]), keepdims=0)


def _append_padding(
    graph: GraphBuilder, config: Config, projections: list[str], index: int
) -> list[str]:
    """Return attention inputs with `PaddingCache` entries, and output rows to fill that cache."""
    inputs = projections[:1]
    for part, value in zip("kv", projections[1:], strict=True):
        graph.add_output(f"{part}{index}", graph.apply("Gather", value, "output_indices", axis=1))
        padding = graph.add_input(f"padding_{part}{index}", [1, "groups", config.width])
        inputs.append(graph.apply("Concat", value, padding, axis=1))
    return inputs


def _embed_frames(graph: GraphBuilder, config: Config) -> str:
    """Embed the frames `frame_indices` of the input `mel`, at `positions`."""
    value = graph.add_input("mel", [1, config.mel_bands, "steps"])
    for name, stride in (("encoder.conv1", 1), ("encoder.conv2", 2)):
        kernel, bias = graph.add_weight(f"{name}.weight"), graph.add_weight(f"{name}.bias")
        value = graph.apply("Conv", value, kernel, bias, pads=[1, 1], strides=[stride])
        value = graph.apply("Gelu", value)
    value = graph.apply("Transpose", value, perm=[0, 2, 1])
    frame_indices, positions = (
        graph.add_input(name, ["rows"], np.int64) for name in ("frame_indices", "positions")
    )
    table = graph.add_weight("encoder.embed_positions.weight")
    frames = graph.apply("Gather", value, frame_indices, axis=1)
    return graph.apply("Add", frames, graph.apply("Gather", table, positions))


def build_cross_attention_projection(config: Config, graph: GraphBuilder) -> GraphBuilder:
    """Encoder states → the keys and values that each decoder layer attends to."""
    states = graph.add_input("states", [1, "frames", config.width])
    head_shape, frame_axis = (
        graph.add_constant([1, -1, config.head_count, config.head_width]),
        graph.add_constant([1]),
    )
    for index in range(config.decoder_layers):
        for part, permutation in (("k", [0, 2, 3, 1]), ("v", [0, 2, 1, 3])):
            (value,) = graph.apply_linear(
                states, f"decoder.layers.{index}.encoder_attn.{part}_proj"
            )
            if part == "k":  # softmax ignores the mean key, which would waste quantization range
                value = graph.apply("Sub", value, graph.apply("ReduceMean", value, frame_axis))
            value, scale = graph.compress_value(value, frame_axis)
            value = graph.apply(
                "Transpose", graph.apply("Reshape", value, head_shape), perm=permutation
            )
            graph.add_output(f"memory_{part}{index}", value, graph.compressed_dtype)
            graph.add_output(f"scale_{part}{index}", scale)
    return graph


def build_decoder(config: Config, graph: GraphBuilder) -> GraphBuilder:
    """New tokens → the next token's log probabilities, for the rows `output_indices`.

    All beams share one sequence and one cache, and `mask` restricts each token to its
    ancestors. So a step reads the weights and the encoder states once, with no cache reordering.
    """
    tokens = graph.add_input("tokens", [1, "new"], np.int64)
    positions = graph.add_input("positions", [1, "new"], np.int64)
    output_indices = graph.add_input("output_indices", ["rows"], np.int64)
    mask = graph.add_input("mask", [1, 1, "new", "all"])
    bias = graph.add_input("memory_bias", [1, 1, "new", "frames"])

    embeddings = graph.weights["decoder.embed_tokens.weight"]
    value = graph.apply("Gather", graph.add_constant(embeddings.astype(np.float16)), tokens)
    position_embeddings = graph.apply(
        "Gather", graph.add_weight("decoder.embed_positions.weight"), positions
    )
    value = graph.apply("Add", graph.apply("Cast", value, to=1), position_embeddings)
    for index in range(config.decoder_layers):
        layer = f"decoder.layers.{index}"
        shape: list[int | str] = [1, config.head_count, "old", config.head_width]
        past = [graph.add_input(f"past_{part}{index}", shape) for part in "kv"]
        inputs = [*_project_query_key_value(graph, value, layer), "", "", mask, *past]
        attended, *present = graph.add_node(
            "MultiHeadAttention", 3, *inputs, num_heads=config.head_count
        )
        value = graph.apply_residual_linear(value, attended, f"{layer}.self_attn.out_proj")
        for part, cache in zip("kv", present, strict=True):
            graph.add_output(f"present_{part}{index}", cache)

        normed = graph.apply_layer_norm(value, f"{layer}.encoder_attn_layer_norm")
        (query,) = graph.apply_linear(normed, f"{layer}.encoder_attn.q_proj")
        attended = _apply_cross_attention(graph, config, query, bias, index)
        value = graph.apply_residual_linear(value, attended, f"{layer}.encoder_attn.out_proj")
        value = _apply_feed_forward(graph, value, layer)
        graph.add_output(f"layer{index + 1}", value)

    value = graph.apply_layer_norm(
        graph.apply("Gather", value, output_indices, axis=1), "decoder.layer_norm"
    )
    graph.add_output("state", value)
    graph.add_output(
        "log_probs", graph.apply("LogSoftmax", graph.multiply_weight(value, embeddings))
    )
    return graph


def _apply_cross_attention(
    graph: GraphBuilder, config: Config, query: str, bias: str, index: int
) -> str:
    """Keys and values stay compressed: in float32 they would be larger than the weights."""
    heads, width = config.head_count, config.head_width
    keys = graph.add_input(f"memory_k{index}", [1, heads, width, "frames"], graph.compressed_dtype)
    values = graph.add_input(
        f"memory_v{index}", [1, heads, "frames", width], graph.compressed_dtype
    )
    key_scale, value_scale = (
        graph.add_input(f"scale_{p}{index}", [1, 1, config.width]) for p in "kv"
    )

    query = graph.apply("Mul", graph.apply("Mul", query, key_scale), graph.add_scalar(width**-0.5))
    query = graph.apply("Reshape", query, graph.add_constant([1, -1, heads, width]))
    logits = graph.multiply_compressed(graph.apply("Transpose", query, perm=[0, 2, 1, 3]), keys)
    graph.add_output(f"attention{index}", logits)
    probabilities = graph.apply("Softmax", graph.apply("Add", logits, bias))
    attended = graph.apply(
        "Transpose", graph.average_compressed(probabilities, values), perm=[0, 2, 1, 3]
    )
    attended = graph.apply("Reshape", attended, graph.add_constant([1, -1, config.width]))
    return graph.apply("Mul", attended, value_scale)


def _project_query_key_value(graph: GraphBuilder, value: str, layer: str) -> list[str]:
    normed = graph.apply_layer_norm(value, f"{layer}.self_attn_layer_norm")
    names = [f"{layer}.self_attn.{part}_proj" for part in "qkv"]
    if f"{layer}.self_attn.basis.weight" not in graph.weights:
        return graph.apply_linear(normed, *names)
    reduced, values = graph.apply_linear(normed, f"{layer}.self_attn.basis", names[2])
    return [*graph.apply_linear(reduced, *names[:2]), values]


def _apply_feed_forward(graph: GraphBuilder, value: str, layer: str) -> str:
    normed = graph.apply_layer_norm(value, f"{layer}.final_layer_norm")
    if f"{layer}.basis.weight" in graph.weights:
        (normed,) = graph.apply_linear(normed, f"{layer}.basis")
    if f"{layer}.bypass.weight" in graph.weights:
        value = graph.apply_residual_linear(value, normed, f"{layer}.bypass")
    inner = graph.apply("Gelu", *graph.apply_linear(normed, f"{layer}.fc1"))
    return graph.apply("Add", value, graph.apply_row_scaled_linear(inner, f"{layer}.fc2"))
