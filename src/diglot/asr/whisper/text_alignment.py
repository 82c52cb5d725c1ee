"""Word times and probabilities for another recognizer's text, in a language without a lexicon."""

import numpy as np

from diglot.acoustic.utterance import Utterance
from diglot.asr.recognizer import Hypothesis
from diglot.asr.whisper.attention_alignment import align_tokens
from diglot.asr.whisper.detokenization import detokenize_other
from diglot.text.languages import MANDARIN
from diglot.whisper.checkpoint import Checkpoint
from diglot.whisper.encoder import EncoderOutput


def force_decode_text(
    whisper: Checkpoint, encoder_output: EncoderOutput, utterance: Utterance, text: str
) -> Hypothesis | None:
    """Teacher-force `text`. Return None if it exceeds the decoder's context."""
    tokenizer, decoder, emissions = whisper.tokenizer, whisper.decoder, utterance.emissions
    language = utterance.language if utterance.language in tokenizer.languages else MANDARIN
    prompt, token_ids = tokenizer.build_prompt(language), tokenizer.encode(f" {text}")
    input_ids = [*prompt, *token_ids]
    if len(input_ids) > decoder.config.max_token_count:
        return None
    cross_attention = decoder.get_cross_attention(encoder_output)
    mask = np.tri(len(input_ids), dtype=bool)
    rows, _ = decoder.decode_step(cross_attention, input_ids, mask, [], len(token_ids) + 1)
    log_probs = rows[range(len(token_ids)), token_ids].tolist()
    words, token_ranges = detokenize_other([tokenizer.token_bytes[i] for i in token_ids], log_probs)
    attention = decoder.compute_alignment_attention(cross_attention, input_ids)
    intervals = align_tokens(token_ranges, attention[:, len(prompt) - 1 :], emissions)
    return Hypothesis(words, sum(log_probs), tuple(intervals))
