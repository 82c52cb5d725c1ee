"""Shallow fusion, on synthetic emissions."""

import numpy as np
import pytest
from builders import create_emissions, create_word_frames

from diglot.acoustic.bundle import ModelBundle
from diglot.acoustic.emissions import SILENCE_INDEX
from diglot.alignment.words import align_words
from diglot.asr.whisper.detokenization import detokenize_mixed
from diglot.asr.whisper.prompts import select_prompts
from diglot.decoding.config import DecodingConfig, FusionWeights
from diglot.decoding.shallow_fusion import ShallowFusionScorer
from diglot.decoding.viterbi import decode_viterbi_path
from diglot.lexicon.lookup import pronounce_word
from diglot.lexicon.phones import BLANK
from diglot.text.spacing import join_words
from diglot.whisper.checkpoint import Checkpoint


def build_emissions(*words, pause_frames=10):
    """Return a spike and two blanks per phone, with a pause around each word."""
    frames = [(BLANK, SILENCE_INDEX)] * pause_frames
    for word in words:
        frames += create_word_frames(word) + [(BLANK, SILENCE_INDEX)] * pause_frames
    return create_emissions(frames)


@pytest.fixture(scope="module")
def score_text():
    tokenizer, ngram_model = Checkpoint("tiny").tokenizer, ModelBundle().load_ngram_model("mixed")

    def compute_score(emissions, text, languages=("zh", "en"), language_weight=0.25):
        config = DecodingConfig(languages, weights=FusionWeights(language=language_weight, ngram=0))
        scorer = ShallowFusionScorer(emissions, tokenizer.token_bytes, ngram_model, config)
        state = scorer.create_state()
        for token_id in tokenizer.encode(text):
            if not (scored := scorer.score_token(state, token_id)):
                return -np.inf
            state = scored[0]
        return scorer.score_final_state(state)

    return compute_score


@pytest.mark.parametrize(
    "competitor",
    ["我喜欢篮球", "I like basketball", "我喜欢", "basketball", "我喜欢喜欢basketball", ""],
)
def test_reference_outscores_translation_deletion_and_repetition(score_text, competitor):
    emissions = build_emissions("我", "喜欢", "basketball")
    assert score_text(emissions, "我喜欢basketball") > score_text(emissions, competitor) + 1


def test_language_score_separates_homophones(score_text):
    assert pronounce_word("来") == pronounce_word("lie")
    emissions = build_emissions("lie")
    assert score_text(emissions, "lie") > score_text(emissions, "来") + 0.5
    assert score_text(emissions, "lie", language_weight=0) == pytest.approx(
        score_text(emissions, "来", language_weight=0)
    )


def test_unsupported_copy_costs_more_than_the_first_occurrence(score_text):
    emissions = build_emissions("你好", pause_frames=60)
    scores = [score_text(emissions, "你好" + "呃" * count) for count in (1, 2, 7, 8)]
    assert scores[2] - scores[3] > 3 * (scores[0] - scores[1]) > 0


def test_unsupported_copy_of_the_prompt_is_penalized(score_text):
    emissions = build_emissions("你好", pause_frames=60)
    assert "大概十四天" in DecodingConfig().prompts.mixed
    assert score_text(emissions, "你好大概十四天") < score_text(emissions, "你好十四天大概") - 5


def test_spoken_repetition_is_not_penalized(score_text):
    emissions = build_emissions(*"对" * 6)
    assert max(range(1, 10), key=lambda count: score_text(emissions, "对" * count)) == 6


def test_multi_token_character_is_scored_as_one_unit(score_text):
    emissions = build_emissions("饕餮")
    assert score_text(emissions, "饕餮") > score_text(emissions, "魑魅") + 1


@pytest.mark.parametrize("text", ["好!!!!", "(音乐)", "35", "hello"])
def test_text_outside_the_mandarin_alphabet_is_rejected(score_text, text):
    assert score_text(build_emissions("好"), text, languages=("zh",)) == -np.inf


def test_punctuation_bonus_applies_only_at_a_pause(score_text):
    emissions = build_emissions("今天", "下雨")
    unpunctuated_score = score_text(emissions, "今天下雨")
    assert score_text(emissions, "今天，下雨") > unpunctuated_score + 0.5
    assert score_text(emissions, "今天...下雨") == pytest.approx(
        score_text(emissions, "今天，下雨")
    )
    assert score_text(emissions, "今，天下雨") == pytest.approx(unpunctuated_score, abs=0.01)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("可以实时TTS.", "可以实时TTS。"),
        ("你用过Python? It works.", "你用过Python？It works."),
        ("我们明天去找Dr. Smith.", "我们明天去找Dr. Smith。"),
        ("好的。Thank you very much.", "好的。Thank you very much."),
        ("然后it is a very good idea.", "然后it is a very good idea."),
    ],
)
def test_final_punctuation_follows_the_sentence_language(text, expected):
    words = detokenize_mixed([text.encode()], [0.0])
    assert join_words(word.text + word.punctuation for word in words) == expected


def test_word_intervals_extend_to_pauses():
    assert align_words(["你好", "meeting"], build_emissions("你好", "meeting")) == [
        (10, 22),
        (32, 47),
    ]


def test_viterbi_path_removes_only_short_runs():
    scores = np.eye(2)[[0] * 5 + [1] + [0] * 5 + [1] * 5]
    assert decode_viterbi_path(scores, 1.5).tolist() == [0] * 11 + [1] * 5


def test_empty_hypothesis_is_rejected_only_where_there_are_phones(score_text):
    assert score_text(build_emissions("你好"), "") < -1000
    assert score_text(build_emissions(), "") == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize(
    ("word", "languages", "expected"),
    [
        ("hello", ("zh", "en"), ["en", "zh"]),
        ("你好", ("zh", "en"), ["zh"]),
        ("你好", ("en",), ["en"]),
    ],
)
def test_english_emissions_keep_the_mixed_prompt_as_a_candidate(word, languages, expected):
    prompts = select_prompts(build_emissions(word), DecodingConfig(languages))
    assert [language for language, _ in prompts] == expected


@pytest.mark.parametrize("languages", [("zh", "en"), ("en",)])
def test_an_isolated_english_word_has_no_prompt(languages):
    config = DecodingConfig(languages)
    assert select_prompts(build_emissions("battery"), config)[0] == ("en", "")
    sentence = build_emissions("the", "battery", "needs", "replacing")
    assert select_prompts(sentence, config)[0] == ("en", config.prompts.english)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("what the hell啦", "what the hell lah"),
        ("那就OK啦", "那就OK啦"),
        ("好啦", "好啦"),
        ("not so hard la", "not so hard lah"),
        ("fly to LA", "fly to LA"),
    ],
)
def test_particles_are_romanized_only_inside_english(text, expected):
    words = detokenize_mixed([character.encode() for character in text], [0.0] * len(text))
    assert join_words(word.text for word in words) == expected
