"""The `Recognizer` for Whisper checkpoints."""

import numpy as np

from diglot.acoustic.bundle import ModelBundle
from diglot.acoustic.utterance import Utterance
from diglot.asr.recognizer import Hypothesis
from diglot.asr.whisper.detokenization import detokenize_mixed
from diglot.asr.whisper.hotword_phrases import HotwordProposer
from diglot.asr.whisper.other_languages import decode_other_language
from diglot.asr.whisper.prompts import select_prompts
from diglot.asr.whisper.text_alignment import force_decode_text
from diglot.decoding.beam_search import BeamHypothesis, run_beam_search
from diglot.decoding.config import DecodingConfig
from diglot.decoding.shallow_fusion import FusionState, ShallowFusionScorer
from diglot.options import Options
from diglot.text.languages import CANTONESE, MIXED_LANGUAGE, is_writable
from diglot.whisper.checkpoint import Checkpoint
from diglot.whisper.decoder import BeamDecoder
from diglot.whisper.encoder import EncoderOutput


class WhisperRecognizer:
    def __init__(self, whisper: Checkpoint, backbone: Checkpoint, bundle: ModelBundle) -> None:
        """`backbone` is the acoustic model's checkpoint, which can be `whisper` itself."""
        self._whisper, self._backbone, self._bundle = whisper, backbone, bundle

    def load_models(self) -> None:
        for checkpoint in (self._backbone, self._whisper):
            checkpoint.load_components()

    def validate_options(self, options: Options) -> None:
        """Whisper supports every option."""

    def is_writable(self, language: str) -> bool:
        return is_writable(language)

    def decode_utterance(self, utterance: Utterance, config: DecodingConfig) -> list[Hypothesis]:
        if utterance.language == MIXED_LANGUAGE:
            return self._decode_mixed(utterance, config)
        # Turbo translates Cantonese into Mandarin, with any prompt.
        use_backbone = utterance.language == CANTONESE and self._whisper.is_turbo
        whisper = self._backbone if use_backbone else self._whisper
        return [decode_other_language(whisper, utterance, config)]

    def align_text(self, utterance: Utterance, text: str) -> Hypothesis | None:
        """Return `text` as a hypothesis with word intervals, unless it is too long to decode."""
        encoder_output = self._get_encoder_output(utterance)
        return force_decode_text(self._whisper, encoder_output, utterance, text)

    def count_tokens(self, text: str) -> int:
        return len(self._whisper.tokenizer.encode(text))

    def _decode_mixed(self, utterance: Utterance, config: DecodingConfig) -> list[Hypothesis]:
        """Decode Mandarin, English or both, with shallow fusion."""
        tokenizer, decoder = self._whisper.tokenizer, self._whisper.decoder
        emissions, token_bytes = utterance.emissions, tokenizer.token_bytes
        ngram_model = self._bundle.load_ngram_model("mixed")
        scorer = ShallowFusionScorer(emissions, token_bytes, ngram_model, config)
        cross_attention = decoder.get_cross_attention(self._get_encoder_output(utterance))
        proposer = HotwordProposer(config.hotwords, emissions, tokenizer, scorer)
        nbest: list[BeamHypothesis[FusionState]] = []
        for prompt in select_prompts(emissions, config):
            beam_decoder = BeamDecoder(decoder, cross_attention, tokenizer.build_prompt(*prompt))
            nbest += run_beam_search(
                beam_decoder, scorer, tokenizer.end_token_id, config.beam_size, proposer
            )
            nbest.sort(key=lambda hypothesis: -hypothesis.score)
            if sum(nbest[0].log_probs) > config.min_token_log_prob * len(nbest[0].log_probs):
                break
        best = scorer.select_hypothesis(nbest)
        split_scores = np.exp(emissions.language_log_probs) @ [1, -1, 0]
        return [
            Hypothesis(
                detokenize_mixed([token_bytes[i] for i in each.token_ids], each.log_probs),
                each.score,
                split_scores=split_scores if scorer.has_unexplained_speech(each.state) else None,
            )
            for each in sorted(nbest, key=lambda each: each is not best)
        ]

    def _get_encoder_output(self, utterance: Utterance) -> EncoderOutput:
        output = utterance.encoder_output
        if output and output.graph_directory == self._whisper.directory:
            return output
        return self._whisper.encoder(utterance.waveform)
