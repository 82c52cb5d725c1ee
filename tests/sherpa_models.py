"""Models in sherpa-onnx's layouts: a real wav2vec 2.0, and generated ones with a fixed output."""

import json

import numpy as np
import onnx
from safetensors.numpy import load_file

from diglot.runtime.cache import get_cached_directory
from diglot.runtime.hub import HubRepository

WAV2VEC2_STRIDES = (5, 2, 2, 2, 2, 2, 2)
WAV2VEC2_LAYER_COUNT = 12


def save_graph(path, signature, body, weights=None, **metadata):
    """Save a graph from ONNX's textual syntax."""
    header = '<ir_version: 10, opset_import: ["": 23]>'
    model = onnx.parser.parse_model(f"{header} main {signature} {{ {body} }}")
    for name, array in (weights or {}).items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(array), name))
    onnx.helper.set_model_props(model, {key: str(value) for key, value in metadata.items()})
    onnx.save(model, path)


def save_tokens(directory, tokens):
    lines = (f"{token} {index}\n" for index, token in enumerate(tokens))
    (directory / "tokens.txt").write_text("".join(lines), encoding="utf-8")


def get_wav2vec2_directory():
    return get_cached_directory("tests/wav2vec2-base-960h", export_wav2vec2)


def export_wav2vec2(directory):
    """Write facebook/wav2vec2-base-960h as a CTC model that takes a waveform."""
    repository = HubRepository("facebook/wav2vec2-base-960h")
    tensors = load_file(repository.download_file("model.safetensors"))
    tensors = {name.removeprefix("wav2vec2."): each for name, each in tensors.items()}
    nodes, weights = [], {}

    def add_node(operator, *inputs):
        """Return the output's name. An input is a name or an array."""
        output = f"node{len(nodes)}"
        names = [x if isinstance(x, str) else f"{output}_{i}" for i, x in enumerate(inputs)]
        weights.update((k, x) for k, x in zip(names, inputs, strict=True) if not isinstance(x, str))
        nodes.append(f"{output} = {operator}({', '.join(names)})")
        return output

    def add_linear(x, name):
        product = add_node("MatMul", x, tensors[f"{name}.weight"].T)
        return add_node("Add", product, tensors[f"{name}.bias"])

    def add_norm(x, name, operator="LayerNormalization"):
        return add_node(operator, x, tensors[f"{name}.weight"], tensors[f"{name}.bias"])

    transpose, x = "Transpose<perm = [0, 2, 1]>", add_node("Unsqueeze", "waveform", np.array([1]))
    for index, stride in enumerate(WAV2VEC2_STRIDES):
        name = f"feature_extractor.conv_layers.{index}"
        x = add_node(f"Conv<strides = [{stride}]>", x, tensors[f"{name}.conv.weight"])
        x = x if index else add_norm(x, f"{name}.layer_norm", "InstanceNormalization")
        x = add_node("Gelu", x)
    x = add_norm(add_node(transpose, x), "feature_projection.layer_norm")
    x = add_linear(x, "feature_projection.projection")
    gain, kernel, bias = (
        tensors[f"encoder.pos_conv_embed.conv.{name}"] for name in ("weight_g", "weight_v", "bias")
    )
    kernel = gain * kernel / np.linalg.norm(kernel, axis=(0, 1), keepdims=True)
    positions = add_node("Conv<group = 16, pads = [64, 63]>", add_node(transpose, x), kernel, bias)
    x = add_node("Add", x, add_node(transpose, add_node("Gelu", positions)))
    x = add_norm(x, "encoder.layer_norm")
    for name in (f"encoder.layers.{index}" for index in range(WAV2VEC2_LAYER_COUNT)):
        projections = [add_linear(x, f"{name}.attention.{each}_proj") for each in "qkv"]
        y = add_node("Attention<q_num_heads = 12, kv_num_heads = 12>", *projections)
        y = add_linear(y, f"{name}.attention.out_proj")
        x = add_norm(add_node("Add", x, y), f"{name}.layer_norm")
        y = add_node("Gelu", add_linear(x, f"{name}.feed_forward.intermediate_dense"))
        y = add_linear(y, f"{name}.feed_forward.output_dense")
        x = add_norm(add_node("Add", x, y), f"{name}.final_layer_norm")
    nodes.append(f"logits = Identity({add_linear(x, 'lm_head')})")
    signature = "(float[N, S] waveform) => (float[N, T, 32] logits)"
    save_graph(directory / "model.onnx", signature, "\n".join(nodes), weights)
    vocabulary = json.loads(repository.download_file("vocab.json").read_bytes())
    renamed = {"<pad>": "<blk>", "|": "▁"}
    save_tokens(directory, [renamed.get(x, x) for x in sorted(vocabulary, key=vocabulary.get)])


def _to_logits(token_ids, token_count):
    return 9 * np.eye(token_count, dtype=np.float32)[token_ids]


def _build_lfr_metadata(token_count):
    """Return the metadata of FunASR's low-frame-rate features: 7 frames of 80 bands."""
    return {
        "vocab_size": token_count,
        "lfr_window_size": 7,
        "lfr_window_shift": 6,
        "neg_mean": ",".join(["0"] * 560),
        "inv_stddev": ",".join(["1"] * 560),
    }


def generate_sensevoice(directory, tokens):
    tokens = ["<blk>", "<|zh|>", "<|NEUTRAL|>", "<|Speech|>", "<|withitn|>", *tokens]
    logits = _to_logits([*range(1, len(tokens)), *[0] * 500], len(tokens))[None]
    languages = ("auto", "zh", "en", "ja", "ko", "yue")
    save_graph(
        directory / "model.int8.onnx",
        "(float[N, T, 560] x, int32[N] x_length, int32[N] language, int32[N] text_norm)"
        " => (float[N, U, V] logits)",
        """frame_count = Shape<start = 1, end = 2>(x)
        end = Add(frame_count, tag_count)
        logits = Slice(table, start, end, axis)""",
        {"table": logits, "tag_count": [4], "start": [0], "axis": [1]},
        **_build_lfr_metadata(len(tokens)),
        **{f"lang_{code}": index for index, code in enumerate(languages)},
        model_type="sense_voice_ctc",
        normalize_samples=0,
        with_itn=14,
        without_itn=15,
    )
    save_tokens(directory, tokens)


def generate_paraformer(directory, tokens):
    tokens = ["<blank>", *tokens, "</s>"]
    save_graph(
        directory / "model.int8.onnx",
        "(float[N, T, 560] speech, int32[N] lengths) => (float[N, U, V] logits, int32[N] counts)",
        "logits = Identity(table) counts = Identity(lengths)",
        {"table": _to_logits(range(1, len(tokens)), len(tokens))[None]},
        **_build_lfr_metadata(len(tokens)),
        model_type="paraformer",
    )
    save_tokens(directory, tokens)


def generate_firered(directory, tokens):
    """The decoder maps each token to the next one."""
    tokens = ["<sos>", *tokens, "<eos>"]
    save_graph(
        directory / "encoder.int8.onnx",
        "(float[N, T, 80] x, int64[N] x_len) => (float[L, N, T, 80] keys, float[L, N, T, 80] v)",
        "keys = Unsqueeze(x, axis) v = Identity(keys)",
        {"axis": [0]},
        **dict.fromkeys(["num_decoder_layers", "num_head", "head_dim"], 1),
        sos=0,
        eos=len(tokens) - 1,
        max_len=1024,
        cmvn_mean=",".join(["0"] * 80),
        cmvn_inv_stddev=",".join(["1"] * 80),
    )
    cache = "float[1, N, M, 1, 1]"
    save_graph(
        directory / "decoder.int8.onnx",
        f"(int64[N, 1] ids, {cache} k, {cache} v, float[L, N, T, 80] keys,"
        f" float[L, N, T, 80] values, int64[1] offset)"
        f" => (float[N, 1, V] logits, {cache} next_k, {cache} next_v)",
        "logits = Gather(table, ids) next_k = Identity(k) next_v = Identity(v)",
        {"table": _to_logits(range(1, len(tokens)), len(tokens))},
    )
    save_tokens(directory, tokens)


def generate_qwen3(directory, tokens):
    """The decoder maps any prompt token to the first of `tokens`, and each of those to the next."""
    printable = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
    others = [byte for byte in range(256) if byte not in printable]
    alphabet = {
        byte: chr(256 + others.index(byte) if byte in others else byte) for byte in range(256)
    }
    special = ["<|im_start|>", "<|audio_start|>", "<|audio_pad|>", "<|audio_end|>", "<|endoftext|>"]
    prompt_tokens = [*alphabet.values(), *special, *{"<asr_text>"} - set(tokens), "<|im_end|>"]
    tokens = [token.encode().decode("latin-1").translate(alphabet) for token in tokens]
    vocabulary = {token: index for index, token in enumerate([*prompt_tokens, *tokens])}
    first_id = len(prompt_tokens)
    next_ids = [*[first_id] * first_id, *range(first_id + 1, len(vocabulary)), first_id - 1]
    (directory / "tokenizer").mkdir()
    (directory / "tokenizer/vocab.json").write_text(json.dumps(vocabulary))
    (directory / "tokenizer/merges.txt").write_text("#version: 0.2\n")
    (directory / "tokenizer/tokenizer_config.json").write_text("{}")
    features = "float[N, T, 128]"
    save_graph(directory / "conv_frontend.onnx", f"({features} x) => ({features} y)", "y = Abs(x)")
    signature = f"({features} x, bool[N, T] mask) => ({features} y)"
    save_graph(directory / "encoder.int8.onnx", signature, "y = Identity(x)")
    save_graph(
        directory / "decoder.int8.onnx",
        f"(int64[N, S] ids, {features} audio, int64[N, S] mask, int64[S] positions,"
        " float[N, 512, 1, 1] k, float[N, 512, 1, 1] v)"
        f" => (float[N, S, {len(vocabulary)}] logits, float[N, S, 1, 1] dk, float[N, S, 1, 1] dv)",
        "logits = Gather(table, ids) dk = Gather(zeros, ids) dv = Gather(zeros, ids)",
        {
            "table": _to_logits(next_ids, len(vocabulary)),
            "zeros": np.zeros((len(vocabulary), 1, 1), np.float32),
        },
        model_type="qwen3_asr_decoder_kv_delta",
    )
