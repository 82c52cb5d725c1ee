"""The settings of the search."""

from dataclasses import dataclass

from diglot.text.languages import CODE_SWITCH_LANGUAGES


@dataclass(frozen=True)
class FusionWeights:
    acoustic: float = 0.12  # λ
    language: float = 0.1  # ω
    phone_bonus: float = 0.25  # β
    ngram: float = 0.1  # γ
    copy: float = 0.5  # added to λ for a unit that completes a repeated trigram
    punctuation_bonus: float = 1.5  # at a pause: offsets the cost of the punctuation token
    # These three are n-gram log probabilities per unit.
    unit_bonus: float = 5.0  # makes the n-gram score neutral to length
    oov_penalty: float = 6.0
    ngram_threshold: float = -9.0


@dataclass(frozen=True)
class Prompts:
    """Previous-text prompts, which elicit both languages, disfluencies and numbers as words.

    Their commas are ASCII, as in Whisper's own output: a full-width comma takes three tokens.
    """

    mixed: str = (
        "嗯,我我觉得这个project的deadline有点tight lah, then呃like we need two weeks,"
        " but大概十四天吧。"
    )
    mandarin: str = "嗯,我们是二零一九年开始的,大概有三十五个人。"
    english: str = "Well, we started in twenty nineteen, with about thirty-five people."


@dataclass(frozen=True)
class DecodingConfig:
    languages: tuple[str, ...] = CODE_SWITCH_LANGUAGES  # the subset that may be written
    hotwords: tuple[str, ...] = ()
    beam_size: int = 4
    weights: FusionWeights = FusionWeights()
    prompts: Prompts = Prompts()
    min_token_log_prob: float = -0.35  # a lower mean decodes the next candidate prompt too
    use_fallback: bool = True  # decode again in halves when speech is left unexplained
