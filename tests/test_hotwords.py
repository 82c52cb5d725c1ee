"""Vocabulary terms: parsing, spotting, biasing and spelling."""

from itertools import pairwise

import numpy as np
import pytest
from test_search import build_emissions

from diglot.acoustic.utterance import Utterance
from diglot.asr.hotwords.replacement import apply_vocabulary
from diglot.asr.hotwords.spotting import KeywordSpotter
from diglot.asr.hotwords.terms import Term, parse_terms
from diglot.asr.hotwords.vocabulary import Vocabulary
from diglot.asr.recognizer import DecodedWord, Hypothesis
from diglot.asr.whisper.detokenization import detokenize_mixed, detokenize_other
from diglot.decoding.config import DecodingConfig
from diglot.errors import UsageError
from diglot.text.spacing import join_words
from diglot.text.units import split_words


def replace_terms(text, entries, spoken_text=None):
    """Return the words of `text` after replacement, given the emissions of `spoken_text`."""
    utterance = Utterance(np.zeros(0), 0, build_emissions(*split_words(spoken_text or text)))
    hypothesis = Hypothesis(detokenize_mixed([text.encode()], [0.0]), 0.0)
    return apply_vocabulary(hypothesis, utterance, Vocabulary([entries])).words


@pytest.mark.parametrize(
    "content",
    [
        "iPhone 15\n范有靖\n张伟\nC#\n",
        "iPhone 15, 范有靖,张伟 , C#",
        "\ufeffiPhone\u00a015，范有靖、张伟；C#\r\n\r\n",
        '"iPhone 15","范有靖"\t张伟;C#,,',
        "# Names\n- iPhone 15\n2. 范有靖\u3000张伟\n* C#\n张伟",
    ],
)
def test_vocabulary_formats_give_the_same_terms(content):
    assert [term.spelling for term in parse_terms([content])] == [
        "iPhone 15",
        "范有靖",
        "张伟",
        "C#",
    ]


def test_term_can_hold_a_comma_or_a_reading():
    terms = parse_terms(['"Smith, Jones", 1,000 Genomes, kubectl = cube control'])
    assert terms == [Term("Smith, Jones"), Term("1,000 Genomes"), Term("kubectl", "cube control")]


def test_oversized_vocabulary_is_rejected():
    with pytest.raises(UsageError, match="at most 250,000 characters"):
        parse_terms(["term"] * 100_000)


@pytest.mark.parametrize(
    ("text", "entries", "expected"),
    [
        ("we use GPT four.", "GPT-4", "we use GPT-4."),
        ("我们用GPT四", "GPT-4", "我们用GPT-4"),
        ("an iphone fifteen, in C plus plus", "iPhone 15,C++", "an iPhone 15, in C++"),
        ("他学C加加和C", "C++", "他学C++和C"),
        ("演员范有靖是台湾人", "範有靖", "演员範有靖是台湾人"),
        ("我在I B M工作", "ＩＢＭ", "我在ＩＢＭ工作"),
        ("三六零和三百六十", "360", "360和360"),
        ("the three sixty browser", "360", "the 360 browser"),
        ("alpha go's non-alphago move", "AlphaGo", "AlphaGo's non-AlphaGo move"),
        ("run cube control now", "kubectl = cube control", "run kubectl now"),
        ("we use dot net at acme inc.", ".NET,Acme Inc.", "we use .NET at Acme Inc."),
        ("new york times", "New York,New York Times", "New York Times"),
        # These are not occurrences.
        ("一年有三百六十五天", "360", "一年有三百六十五天"),
        ("it will help us", "IT,Will,US", "it will help us"),
        ("I don't know the article", "Don,Art", "I don't know the article"),
        ("it is new. York is old", "New York", "it is new. York is old"),
        ("she is not able", "Notable", "she is not able"),
    ],
)
def test_terms_are_written_as_the_user_spelled_them(text, entries, expected):
    words = replace_terms(text, entries)
    assert join_words(word.text + word.punctuation for word in words) == expected


def test_each_word_of_a_term_keeps_its_spoken_form():
    words = replace_terms("买iPhone十五", "iPhone 15")
    expected = [("买", "买"), ("iPhone", "iPhone"), ("15", "十五")]
    assert [(word.text, word.spoken_text) for word in words] == expected


@pytest.mark.parametrize(
    ("text", "term", "spoken_text", "expected"),
    [
        ("我是范友静", "范有靖", "我是范有靖", "我是范有靖"),
        ("like alpha goal", "AlphaGo", "like alpha go", "like AlphaGo"),
        ("范友静和范友静", "范有靖", "范有靖和范有靖", "范有靖和范有靖"),
        ("明天见", "明添", "明天见", "明天见"),
        ("a Jungjian analyst", "Jungian", "a young analyst", "a Jungian analyst"),
        ("the marines landed", "Marine", "the marines landed", "the marines landed"),
    ],
)
def test_near_match_is_replaced(text, term, spoken_text, expected):
    assert join_words(word.text for word in replace_terms(text, term, spoken_text)) == expected


@pytest.mark.parametrize(("log_prob", "expected"), [(-3.0, "AlphaGo"), (-0.1, "啊发够")])
def test_accented_term_replaces_only_improbable_text(log_prob, expected):
    utterance = Utterance(np.zeros(0), 0, build_emissions("啊发够"))
    hypothesis = Hypothesis(tuple(DecodedWord(each, "", log_prob) for each in "啊发够"), 0.0)
    words = apply_vocabulary(hypothesis, utterance, Vocabulary(["AlphaGo"])).words
    assert join_words(word.text for word in words) == expected


def test_replacement_in_another_language_keeps_one_interval_per_word():
    words, _ = detokenize_other(["Привет москва, uso gpt 4 hoy".encode()], [0.0])
    hypothesis = Hypothesis(words, 0.0, tuple(pairwise(range(0, 70, 10))))
    utterance = Utterance(np.zeros(0), 0, build_emissions(), language="es")
    result = apply_vocabulary(hypothesis, utterance, Vocabulary(["Москва", "GPT-4"]))
    assert [word.text for word in result.words] == ["Привет", "Москва,", "uso", "GPT-4", "hoy"]
    assert result.word_intervals == ((0, 10), (10, 20), (20, 30), (30, 50), (50, 60))


def test_spotter_selects_only_pronounced_terms():
    vocabulary = Vocabulary(["TensorFlow", "范有靖", "Москва", "???"])
    assert KeywordSpotter(build_emissions("no")).spot_forms(vocabulary) == []
    forms = KeywordSpotter(build_emissions("我", "用", "tensor", "flow")).spot_forms(vocabulary)
    assert {form.spelling for form in forms} == {"TensorFlow"}


def test_warning_names_the_missing_terms():
    vocabulary = Vocabulary(["GPT-4, 范有靖, C++, ???"])
    assert vocabulary.describe_missing_terms("范有靖用GPT-4和C。") == [
        "vocabulary terms not found: C++, ???"
    ]
    assert Vocabulary(["C++"]).describe_missing_terms("I like C++.") == []


def test_search_decodes_a_term_that_whisper_ranks_low(model, speech):
    """The term is a homophone of the spoken 公园散步, so it enters the beam but does not win."""
    output = model.identifier.acoustic_model.encode_waveform(speech["mandarin"])
    utterance = Utterance(speech["mandarin"], 0, output.emissions, output.encoder_output)
    config = DecodingConfig(hotwords=("恭源散布", "TensorFlow"))
    nbest = model.recognizer.decode_utterance(utterance, config)
    best, *others = (join_words(word.text for word in each.words) for each in nbest)
    assert best.endswith("公园散步") and any(text.endswith("一起去恭源散布") for text in others)


def test_transcript_keeps_the_spelling_and_aligns_the_spoken_form(model, paths, clips):
    vocabulary = ["35, 公园", "TensorFlow"]
    transcript = model.transcribe(paths["mandarin"], vocabulary=vocabulary, script="traditional")
    assert "我們班有35個人一起去公园散步" in transcript.text
    word = next(word for word in transcript.words if word.text == "35")
    expected = next(word for word in clips["mandarin"].words if word.text.startswith("三十"))
    assert word.language == "zh" and word.end - word.start > 0.4
    assert word.start == pytest.approx(expected.start, abs=0.15)
    assert transcript.warnings == ("vocabulary terms not found: TensorFlow",)
