"""The `Recognizer` for sherpa-onnx models."""

from pathlib import Path

from diglot.acoustic.emissions import SILENCE_INDEX
from diglot.acoustic.utterance import Utterance
from diglot.alignment.words import align_words
from diglot.asr.recognizer import Hypothesis
from diglot.asr.sherpa.engine import SherpaEngine
from diglot.asr.sherpa.restoration import restore_case, restore_punctuation, restore_spoken_numbers
from diglot.asr.whisper.detokenization import detokenize_mixed
from diglot.asr.whisper.recognizer import WhisperRecognizer
from diglot.decoding.config import DecodingConfig
from diglot.errors import UsageError
from diglot.options import Options
from diglot.runtime.parallel import locked_cached_property
from diglot.text.languages import CODE_SWITCH_LANGUAGES, MIXED_LANGUAGE
from diglot.text.spacing import join_words
from diglot.text.units import get_unit_language, split_words
from diglot.utils.time_units import to_frames

# sherpa-onnx reports no probabilities, so a word's confidence varies only with its phone match.
WORD_LOG_PROB = -0.1
MIN_LANGUAGE_FRAMES = to_frames(0.2)  # for an utterance to need a language
SEARCH_OPTIONS = ("alternatives", "omega", "scorer")  # these configure the fused beam search


class SherpaRecognizer:
    def __init__(self, source: str | Path, thread_count: int, whisper: WhisperRecognizer) -> None:
        """`whisper` decodes the languages that the model at `source` lacks."""
        self._source, self._thread_count, self._whisper = source, thread_count, whisper

    @locked_cached_property
    def _engine(self) -> SherpaEngine:
        return SherpaEngine(self._source, self._thread_count)

    def load_models(self) -> None:
        _ = self._engine
        self._whisper.load_models()

    def validate_options(self, options: Options) -> None:
        for name in SEARCH_OPTIONS:
            if getattr(options, name) != getattr(Options, name):
                raise UsageError(
                    f"model {self._source} does not support {name}={getattr(options, name)}:"
                    " omit the option, or use a Whisper model"
                )

    def is_writable(self, language: str) -> bool:
        return self._whisper.is_writable(language) or language in self._engine.languages

    def decode_utterance(self, utterance: Utterance, config: DecodingConfig) -> list[Hypothesis]:
        hypothesis = None
        if _detect_languages(utterance) <= self._engine.languages:
            text = self._transcribe_utterance(utterance)
            if not self._engine.family.is_punctuated:
                text = restore_case(text, self._whisper.count_tokens)
            if utterance.language == MIXED_LANGUAGE:
                hypothesis = self._build_mixed_hypothesis(utterance, text, config)
            else:
                ending = "" if self._engine.family.is_punctuated else "。"  # a Chinese dialect
                hypothesis = self._whisper.align_text(utterance, text + ending)
        return [hypothesis] if hypothesis else self._whisper.decode_utterance(utterance, config)

    def _build_mixed_hypothesis(
        self, utterance: Utterance, text: str, config: DecodingConfig
    ) -> Hypothesis | None:
        """Return None if `text` has a language that `config` excludes, as only Whisper can."""
        text = restore_spoken_numbers(text, utterance.emissions, config.languages)
        words = split_words(text)
        if not set(map(get_unit_language, words)) <= set(config.languages):
            return None
        if words and not self._engine.family.is_punctuated:
            text = restore_punctuation(words, align_words(words, utterance.emissions))
        return Hypothesis(detokenize_mixed([text.encode()], [WORD_LOG_PROB]), score=0.0)

    def _transcribe_utterance(self, utterance: Utterance) -> str:
        """Return the model's text. An input over its length limit is halved at a pause."""
        frame_count = len(utterance.emissions)
        if frame_count <= to_frames(self._engine.family.max_input_seconds):
            return self._engine.transcribe_waveform(utterance.waveform)
        margin = frame_count // 3
        silence = utterance.emissions.language_log_probs[margin:-margin, SILENCE_INDEX]
        index = margin + int(silence.argmax())
        halves = utterance.slice_frames(0, index), utterance.slice_frames(index, frame_count)
        return join_words(map(self._transcribe_utterance, halves))


def _detect_languages(utterance: Utterance) -> set[str]:
    if utterance.language != MIXED_LANGUAGE:
        return {utterance.language}
    counts = dict(
        zip(CODE_SWITCH_LANGUAGES, utterance.emissions.language_frame_counts, strict=True)
    )
    min_count = min(MIN_LANGUAGE_FRAMES, max(counts.values()))
    return {code for code, count in counts.items() if count >= min_count}
