"""Decoding of languages other than Mandarin and English, with cross-attention word times."""

import numpy as np

from diglot.acoustic.utterance import Utterance
from diglot.asr.recognizer import Hypothesis
from diglot.asr.whisper.attention_alignment import align_tokens, find_unattended_frames
from diglot.asr.whisper.detokenization import detokenize_other
from diglot.decoding.beam_search import run_beam_search
from diglot.decoding.config import DecodingConfig
from diglot.decoding.repetition import RepetitionConstraint
from diglot.text.languages import CANTONESE, DIALECTS, MANDARIN
from diglot.whisper.checkpoint import Checkpoint
from diglot.whisper.decoder import BeamDecoder

# Previous-text prompts. Without one, Whisper translates Cantonese and its English into Mandarin.
PROMPTS = {
    CANTONESE: "我哋今日喺office傾吓呢個project嘅嘢,佢話個deadline唔係咁tight啦,"
    "你check咗email再send份report俾我,跟住我哋去食lunch。"
}
ATTENTION_SPLIT_WEIGHT = 0.1  # attention locates a split less precisely than a pause does
MAX_UNATTENDED_FRAMES = 10


def decode_other_language(
    whisper: Checkpoint, utterance: Utterance, config: DecodingConfig
) -> Hypothesis:
    tokenizer, decoder, emissions = whisper.tokenizer, whisper.decoder, utterance.emissions
    substitute = MANDARIN if utterance.language in DIALECTS else utterance.nearest_language
    language = utterance.language if utterance.language in tokenizer.languages else substitute
    prompt = tokenizer.build_prompt(language, PROMPTS.get(utterance.language, ""))
    # With no CTC score to constrain it, Whisper repeats itself unless the input is padded.
    cross_attention = decoder.get_cross_attention(whisper.encoder.encode_padded(utterance.waveform))
    best = run_beam_search(
        BeamDecoder(decoder, cross_attention, prompt),
        RepetitionConstraint(tokenizer.token_bytes, emissions),
        tokenizer.end_token_id,
        config.beam_size,
    )[0]

    token_bytes = [tokenizer.token_bytes[token_id] for token_id in best.token_ids]
    words, token_ranges = detokenize_other(token_bytes, best.log_probs)
    # The row that predicts a token attends to that token's frames.
    attention = decoder.compute_alignment_attention(cross_attention, [*prompt, *best.token_ids])
    attention = attention[:, len(prompt) - 1 :]
    is_unattended = find_unattended_frames(attention[:, :-1], emissions)
    split_scores = ATTENTION_SPLIT_WEIGHT * np.where(is_unattended, -1, emissions.is_speech)
    return Hypothesis(
        words,
        best.score - is_unattended.sum(),
        tuple(align_tokens(token_ranges, attention, emissions)),
        split_scores if is_unattended.sum() > MAX_UNATTENDED_FRAMES else None,
    )
