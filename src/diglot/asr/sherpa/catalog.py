"""The model families that sherpa-onnx runs here, and their published repositories."""

from collections.abc import Mapping
from dataclasses import dataclass, field

FUNASR_LICENSE = (
    "FunASR Model Open Source License Agreement"
    " (https://github.com/modelscope/FunASR/blob/main/MODEL_LICENSE)"
)
APACHE_LICENSE = "Apache-2.0 (https://www.apache.org/licenses/LICENSE-2.0)"


@dataclass(frozen=True)
class ModelFamily:
    loader: str  # a class method of `sherpa_onnx.OfflineRecognizer`
    # The file stem for each of the loader's graph arguments. The first graph has `metadata_keys`.
    graphs: Mapping[str, str]
    metadata_keys: str  # sherpa-onnx exits the process if one is missing
    other_languages: str  # besides Mandarin and English
    max_input_seconds: float
    # The loader's argument for the tokenizer, and the tokenizer's files.
    tokenizer_argument: str = "tokens"
    tokenizer_files: tuple[str, ...] = ("tokens.txt",)
    settings: Mapping[str, object] = field(default_factory=dict)
    is_punctuated: bool = False  # whether its output has case and punctuation
    input_count: int | None = None  # of the first graph, if `metadata_keys` do not identify it


@dataclass(frozen=True)
class PublishedModel:
    family: ModelFamily
    repository: str
    license: str


_LFR_KEYS = "vocab_size lfr_window_size lfr_window_shift neg_mean inv_stddev"
SENSEVOICE = ModelFamily(
    "from_sense_voice",
    {"model": "model"},
    f"{_LFR_KEYS} normalize_samples with_itn without_itn"
    " lang_auto lang_zh lang_en lang_ja lang_ko lang_yue",
    "yue ja ko",
    max_input_seconds=30,
    settings={"use_itn": True},  # which also enables punctuation
    is_punctuated=True,
)
PARAFORMER = ModelFamily(
    "from_paraformer", {"paraformer": "model"}, _LFR_KEYS, "", max_input_seconds=20, input_count=2
)
FIRERED = ModelFamily(
    "from_fire_red_asr",
    {"encoder": "encoder", "decoder": "decoder"},
    "num_decoder_layers num_head head_dim sos eos max_len cmvn_mean cmvn_inv_stddev",
    "yue wuu nan",
    max_input_seconds=60,
)
QWEN3 = ModelFamily(
    "from_qwen3_asr",
    {"conv_frontend": "conv_frontend", "encoder": "encoder", "decoder": "decoder"},
    "",
    "yue wuu nan ar cs da de el es fa fi fr hi hu id it ja ko mk ms nl pl pt ro ru sv th tl tr vi",
    # The context has 512 tokens, for the prompt, 13 per second of audio, and the output.
    max_input_seconds=20,
    tokenizer_argument="tokenizer",
    tokenizer_files=(
        "tokenizer/vocab.json",
        "tokenizer/merges.txt",
        "tokenizer/tokenizer_config.json",
    ),
    settings={"max_new_tokens": 224},
    is_punctuated=True,
)
# Omnilingual ASR, or any other wav2vec 2.0 model with a CTC head.
WAVEFORM_CTC = ModelFamily(
    "from_omnilingual_asr_ctc", {"model": "model"}, "", "", max_input_seconds=30, input_count=1
)
FAMILIES = (QWEN3, FIRERED, SENSEVOICE, PARAFORMER, WAVEFORM_CTC)

PUBLISHED_MODELS = {
    "sensevoice": PublishedModel(
        SENSEVOICE, "csukuangfj/sherpa-onnx-sense-voice-zh-en-ja-ko-yue-2024-07-17", FUNASR_LICENSE
    ),
    "paraformer": PublishedModel(
        PARAFORMER, "csukuangfj/sherpa-onnx-paraformer-zh-2024-03-09", FUNASR_LICENSE
    ),
    "firered": PublishedModel(
        FIRERED, "csukuangfj2/sherpa-onnx-fire-red-asr2-zh_en-int8-2026-02-26", APACHE_LICENSE
    ),
    "qwen3": PublishedModel(
        QWEN3, "csukuangfj2/sherpa-onnx-qwen3-asr-0.6B-int8-2026-03-25", APACHE_LICENSE
    ),
}
