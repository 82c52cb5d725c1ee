"""Forced alignment of words, phones and imperfect transcripts."""

import random
from itertools import pairwise

import numpy as np
import pytest

from diglot.acoustic.emissions import Emissions
from diglot.acoustic.utterance import Utterance
from diglot.alignment import matching
from diglot.alignment.passages import TranscriptLocator
from diglot.alignment.tokenization import split_transcript
from diglot.alignment.transcripts import spread_words
from diglot.alignment.words import align_phones, find_spikes
from diglot.lexicon.phones import PHONES
from diglot.text.markup import extract_speech
from diglot.text.spacing import join_words
from diglot.training.boundaries import create_examples, train_boundary_model
from diglot.utils.arrays import log_softmax
from diglot.utils.time_units import SAMPLE_RATE

ENGLISH_TEXT = "The library on the corner will open again in 25 days, after the summer holiday."
MANDARIN_TEXT = "今天天气很好，我们班有35个人一起去公园散步。"
UNSPOKEN_TEXT = "Nobody expected such a quick reply from the ministry."
VOCABULARY = "red table seven music quickly garden from people which open yellow bridge".split()  # noqa: SIM905


@pytest.fixture(scope="module")
def joined_audio(speech):
    """Mandarin, mixed and English speech, with no added pause."""
    return np.concatenate([speech[name] for name in ("mandarin", "mixed", "english")]), SAMPLE_RATE


@pytest.fixture(scope="module")
def complete_alignment(model, clips, joined_audio):
    text = f"{MANDARIN_TEXT}{clips['mixed'].text} {ENGLISH_TEXT}"
    return model.align(joined_audio, text, phones=True)


def assert_times_match(words, expected_words):
    assert [word.text for word in words] == [word.text for word in expected_words]
    for word, expected in zip(words, expected_words, strict=True):
        assert (word.start, word.end) == pytest.approx((expected.start, expected.end), abs=0.04)


def create_utterance(sentence, index):
    """Return emissions with one spike for each phone of `sentence`, one minute per `index`."""
    phone_ids = [phone for word in split_transcript(sentence) for _, phone in word.candidates[0]]
    logits = np.zeros((3 * len(phone_ids), len(PHONES)), np.float32)
    logits[:, 0], logits[np.arange(1, len(logits), 3), phone_ids] = 10, 20
    emissions = Emissions(log_softmax(logits), np.full((len(logits), 3), np.log(1 / 3)))
    return Utterance(np.zeros(0), index * 60 * SAMPLE_RATE, emissions)


def generate_sentences(count):
    generator = random.Random(0)
    return [" ".join(generator.choices(VOCABULARY, k=10)) + "." for _ in range(count)]


def locate_sentences(written, spoken):
    utterances = [create_utterance(sentence, index) for index, sentence in enumerate(spoken)]
    return TranscriptLocator(split_transcript(" ".join(written)), utterances)


def test_word_starts_match_the_synthesizer(complete_alignment, clips):
    expected_words = clips["mandarin"].words
    pairs = zip(complete_alignment.words[:5], expected_words, strict=False)
    assert np.mean([abs(word.start - expected.start) for word, expected in pairs]) < 0.025
    assert complete_alignment.warnings == ()


def test_phones_partition_each_word_in_ipa(complete_alignment):
    for word in complete_alignment.words:
        assert (word.phones[0].start, word.phones[-1].end) == (word.start, word.end)
        assert all(phone.start < phone.end for phone in word.phones)
        assert all(phone.end == following.start for phone, following in pairwise(word.phones))
    symbols = {
        w.text: " ".join(phone.phone for phone in w.phones) for w in complete_alignment.words
    }
    assert symbols["公园"] == "k ʊ ŋ ɥ ɛ n"
    assert symbols["35"] == "s a n ʂ ɨ u"
    assert symbols["25"] == "t w ɛ n t i f aɪ v"


def test_untranscribed_and_unspoken_passages_disturb_no_other_word(
    model, clips, speech, joined_audio, complete_alignment
):
    result = model.align(joined_audio, f"{MANDARIN_TEXT}{ENGLISH_TEXT} {UNSPOKEN_TEXT}")
    start, end = np.cumsum([len(speech["mandarin"]), len(speech["mixed"])]) / SAMPLE_RATE
    expected_words = [word for word in complete_alignment.words if not start < word.start < end]
    assert_times_match(result.words, expected_words)
    untranscribed, unspoken = result.warnings
    assert f"from 00:00:{int(start + clips['mixed'].words[0].start):02}." in untranscribed
    assert UNSPOKEN_TEXT in unspoken


def test_number_is_read_in_the_language_that_was_spoken(model, speech, clips):
    spoken = next(word for word in clips["mandarin"].words if word.text.startswith("三十五"))
    samples = speech["mandarin"][int(spoken.start * SAMPLE_RATE) : int(spoken.end * SAMPLE_RATE)]
    (word,) = model.align_sentence("35", samples, 10)
    assert word.language == "zh" and 10 <= word.start < word.end <= 10 + len(samples) / SAMPLE_RATE


def test_labels_and_asides_are_dropped_only_if_unspoken(model, paths):
    text = "Maria: The library (on the corner) will open again [laughs] in 25 days (she smiles)"
    result = model.align(paths["english"], f"{text}\nafter the summer holiday.")
    assert result.text == (
        "The library (on the corner) will open again in 25 days after the summer holiday."
    )
    assert result.warnings == ()


@pytest.mark.parametrize("seconds", [0.01, 0.2, 1.5])
def test_corrected_sentence_keeps_every_word_inside_its_interval(model, speech, seconds):
    words = model.align_sentence(UNSPOKEN_TEXT, speech["english"][: int(seconds * SAMPLE_RATE)], 5)
    assert join_words(word.text for word in words) == UNSPOKEN_TEXT
    times = [5, *(time for word in words for time in (word.start, word.end)), 5 + seconds]
    assert times == sorted(times)


def test_phones_are_ordered_without_a_waveform():
    alignments = align_phones(["red", "table"], create_utterance("red table", 0).emissions)
    boundaries = [*alignments[0].boundaries[:-1], *alignments[1].boundaries]
    assert len(boundaries) == 9 and all(np.diff(boundaries) > 0)


def test_long_gaps_in_both_sides_stay_local():
    sentences = generate_sentences(200)
    locator = locate_sentences(sentences[:20] + sentences[80:], sentences[:100] + sentences[160:])
    passages = [join_words(each.word.text for each in p.words) for p in locator.iterate_passages()]
    assert passages == sentences[:20] + sentences[80:100] + sentences[160:]
    untranscribed, unspoken = locator.warnings
    assert "from 00:20:00" in untranscribed and "to 01:19:0" in untranscribed
    assert "not found at 01:39:0" in unspoken


def test_replaced_sentence_is_marked():
    sentences = generate_sentences(3)
    locator = locate_sentences([sentences[0], UNSPOKEN_TEXT, sentences[2]], sentences)
    assert join_words(w.word.text for w in locator.words if not w.is_matched) == UNSPOKEN_TEXT
    assert "does not match the speech from 00:01:00" in locator.warnings[0]


@pytest.mark.parametrize("period", [1, 400], ids=["repeated", "distinct"])
def test_matching_work_grows_linearly(monkeypatch, period):
    cell_counts = []
    match_window = matching._match_window

    def count_cells(words, costs):
        cell_counts[-1] += len(words) * len(costs)
        return match_window(words, costs)

    monkeypatch.setattr(matching, "_match_window", count_cells)
    for count in (50, 200):
        cell_counts.append(0)
        sentences = (generate_sentences(period) * count)[:count]
        assert locate_sentences(sentences, sentences).warnings == []
    assert cell_counts[1] < 5 * cell_counts[0]


@pytest.mark.parametrize(
    "text",
    [
        "1\r\n00:00:01,000 --> 00:00:02,000\r\n<i>We have</i> 12\r\n\r\n"
        "2\r\n00:00:02,000 --> 00:00:03,000\r\n{\\an8}- R&D 会议.\r\n",
        "WEBVTT\n\nNOTE draft\n\nintro\n00:01.000 --> 00:02.000 align:start\n<v Ann>We have 12\n\n"
        "NOTE check\n\nsecond\n00:02.000 --> 00:03.000\n♪ R&amp;D 会议.\n",
        "@UTF8\n@Begin\n*PAR:\t<We have> [/] (.) &=laughs xxx 12\n\tR&D 会议@s:zho . \x150_90\x15\n"
        "%com:\tquietly\n@End\n",
        "[00:01] Ann Lee: We [laughs] have (applause)\nS2: 12\n00:00:05 Ann Lee: R&D（笑）会议.",
        "Speaker 1  0:03\nWe have 12\n\n发言人2 00:10\nR&D 会议.",
    ],
    ids=["srt", "vtt", "chat", "labels", "headings"],
)
def test_markup_is_not_speech(text):
    words = split_transcript(extract_speech(text))
    assert [word.text for word in words] == ["We", "have", "12", "R&D", "会议."]


@pytest.mark.parametrize(
    "text", ["他说：“好。”\n他说：“走。”", "3:30 is fine", "-5 is < 3 and > -7"]
)
def test_speech_that_resembles_markup_is_kept(text):
    assert extract_speech(text) == text


@pytest.mark.parametrize(
    "expected",
    [
        ["about", "£130,", "call", "555-0123", "at", "3:30."],
        ["他", "说：", '"好。"', "大家", "用", "C++", "和", "GPT-4。"],
        ["she", "said", '"no,"', "(twice)", "&", "left", "-5°C"],
        [],
    ],
)
def test_spread_words_keep_their_signs_and_fill_the_interval(expected):
    words = spread_words(join_words(expected), 1, 3)
    assert [word.text for word in words] == expected
    assert [1, *(word.end for word in words)] == [
        *(word.start for word in words),
        3 if words else 1,
    ]


def test_trained_boundary_model_aligns_its_examples(model, clips):
    (example,) = create_examples([clips["english"]], model._acoustic_model)
    boundary_model = train_boundary_model([example], iteration_count=1)
    spikes = find_spikes(example.pronunciations, example.emissions)
    boundaries = boundary_model.find_boundaries(example.pronunciations, spikes, *example[1:])
    starts = np.array([word[0] for word in boundaries]) * example.emissions.frame_shift
    assert np.abs(starts - [word.start for word in clips["english"].words]).mean() < 0.08
