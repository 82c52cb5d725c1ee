"""The choice of Whisper's language token and previous-text prompt."""

from diglot.acoustic.emissions import LOG_HALF, Emissions
from diglot.decoding.config import DecodingConfig
from diglot.text.languages import CODE_SWITCH_LANGUAGES, ENGLISH, MANDARIN
from diglot.utils.time_units import to_frames

MIN_MANDARIN_FRAMES = to_frames(0.1)
# After a sentence as its prompt, Whisper completes an isolated English word to a phrase.
MIN_PROMPTED_FRAMES = to_frames(1.0)


def select_prompts(emissions: Emissions, config: DecodingConfig) -> list[tuple[str, str]]:
    """Return the candidate (language code, previous text) pairs, in the order to decode them.

    The mixed prompt is always a candidate, since `emissions` can take Mandarin for English.
    """
    prompts = config.prompts
    english_prompt = prompts.english if emissions.is_speech.sum() >= MIN_PROMPTED_FRAMES else ""
    if config.languages == (ENGLISH,):
        return [(ENGLISH, english_prompt)]
    if config.languages == (MANDARIN,):
        return [(MANDARIN, prompts.mandarin)]
    mandarin_log_probs = emissions.language_log_probs[:, CODE_SWITCH_LANGUAGES.index(MANDARIN)]
    if (mandarin_log_probs > LOG_HALF).sum() >= MIN_MANDARIN_FRAMES:
        return [(MANDARIN, prompts.mixed)]
    return [(ENGLISH, english_prompt), (MANDARIN, prompts.mixed)]
