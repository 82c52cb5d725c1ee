from functools import partial
from itertools import pairwise

import numpy as np
import pytest

import diglot
from diglot.annotation.results import Word
from diglot.annotation.transcript import to_segments, to_transcript
from diglot.asr.whisper.attention_alignment import find_unattended_frames
from diglot.audio.waveform import normalize_rms
from diglot.evaluation.tokens import tokenize_text
from diglot.evaluation.transcripts import compare_transcripts, summarize_comparisons

SAMPLE_RATE = 16000


def compute_mer(reference, hypothesis):
    return summarize_comparisons([compare_transcripts(reference, hypothesis)])["mer"].value


def test_mixed_speech_keeps_both_languages(transcript, clips):
    assert compute_mer(clips["mixed"].text, transcript) < 10
    english = [
        word.text.strip("，。.!").lower() for word in transcript.words if word.language == "en"
    ]
    assert english == ["meeting", "presentation", "thank", "you", "very", "much"]
    assert "明天" in [word.text for word in transcript.words]
    assert not transcript.warnings


def test_switch_times_match_the_reference(transcript, clips):
    counts = compare_transcripts(clips["mixed"].text, transcript, clips["mixed"].words)
    assert counts.timed_switches == counts.matched_timed_switches == len(transcript.switches) == 5


def test_word_boundaries_match_the_reference(model, clips):
    clip = clips["english"]
    words = model.align(clip.audio, clip.text).words
    errors = [
        abs(actual.start - expected.start)
        for actual, expected in zip(words, clip.words, strict=True)
    ]
    assert np.median(errors) <= 0.05

    starts = {tokenize_text(word.text)[0]: word.start for word in clip.words}
    decoded_starts = {
        tokenize_text(word.text)[0]: word.start for word in model.transcribe(clip.audio).words
    }
    errors = [abs(decoded_starts[word] - starts[word]) for word in decoded_starts.keys() & starts]
    assert len(errors) > 10 and np.median(errors) <= 0.05


@pytest.mark.parametrize(("name", "code"), [("mandarin", "zh"), ("english", "en")])
def test_monolingual_speech_has_no_switch(model, clips, name, code):
    result = model.transcribe(clips[name].audio)
    assert (result.language, result.switches) == (code, ())
    assert compute_mer(clips[name].text, result) < 10


@pytest.mark.parametrize("code", ["zh", "en"])
def test_languages_restricts_the_output(model, paths, code):
    words = model.transcribe(paths["mixed"], languages=code).words
    assert {word.language for word in words} == {code}


def test_low_level_sentence_before_a_high_level_one_is_decoded(model, speech, clips):
    """In a single input, Whisper skips the first sentence."""
    audio = np.concatenate([speech["english"][5000:82000] / 8, speech["mandarin"][6000:]])
    result = model.transcribe((audio, SAMPLE_RATE))
    assert compute_mer(clips["english"].text + clips["mandarin"].text, result) < 10
    assert [switch.time for switch in result.switches] == pytest.approx(
        [77000 / SAMPLE_RATE], abs=0.25
    )


def test_other_language_is_transcribed_without_translation(model, speech):
    audio = np.concatenate([speech["mandarin"], speech["spanish"], speech["english"]]), SAMPLE_RATE
    result = model.transcribe(audio)
    assert "abuela" in result.text and "天气" in result.text and "library" in result.text
    boundaries = np.cumsum([len(speech["mandarin"]), len(speech["spanish"])]) / SAMPLE_RATE
    for switches in (result.switches, model.segment(audio).switches):
        assert [(each.from_, each.to) for each in switches] == [("zh", "es"), ("es", "en")]
        assert [each.time for each in switches] == pytest.approx(boundaries, abs=0.4)


def test_unattended_speech_frames_are_detected(model, speech):
    acoustic_model = model.identifier.acoustic_model
    output = acoustic_model.encode_waveform(normalize_rms(speech["spanish"]))
    tokenizer, decoder = acoustic_model.whisper.tokenizer, acoustic_model.whisper.decoder
    emissions, cross_attention = (
        output.emissions,
        decoder.get_cross_attention(output.encoder_output),
    )
    prompt = tokenizer.build_prompt("es")

    def get_unattended_seconds(text):
        attention = decoder.compute_alignment_attention(
            cross_attention, prompt + tokenizer.encode(text)
        )
        return find_unattended_frames(attention[:, len(prompt) - 1 : -1], emissions).sum() / 50

    prefix = " Buenos días, mañana vamos a visitar a mi abuela,"
    assert get_unattended_seconds(prefix) > 1.5
    assert get_unattended_seconds(f"{prefix} que vive en un pueblo pequeño cerca del mar.") == 0


@pytest.mark.parametrize("sound", ["silence", "white_noise", "chord"])
def test_non_speech_gives_no_words(model, sound):
    time = np.arange(6 * SAMPLE_RATE) / SAMPLE_RATE
    samples = {
        "silence": 0 * time,
        "white_noise": np.random.default_rng(0).normal(0, 0.1, len(time)),
        "chord": sum(np.sin(2 * np.pi * pitch * time) for pitch in (262, 330, 392))
        * (time % 1)
        / 4,
    }[sound]
    result = model.transcribe((samples, SAMPLE_RATE))
    assert (result.words, result.text, result.language) == ((), "", "zxx")
    assert model.identify((samples, SAMPLE_RATE)).language == "zxx"


def test_long_recording_has_no_deletions_duplicates_or_drift(model, speech, clips):
    single = model.transcribe((speech["mixed"], SAMPLE_RATE))
    stream = model.stream((np.tile(speech["mixed"], 9), SAMPLE_RATE))
    assert next(stream).end < 12
    result = stream.finish()
    assert compute_mer(" ".join([clips["mixed"].text] * 9), result) < 10
    assert tokenize_text(result.text).count("meeting") == 9
    assert all(a.start < a.end <= b.start for a, b in pairwise(result.words))
    assert result.words[-1].end == pytest.approx(
        single.words[-1].end + 8 * single.duration, abs=0.15
    )


def test_traditional_script_and_digits(model, paths):
    text = model.transcribe(paths["mandarin"], script="traditional", numbers="digits").text
    assert "天氣" in text and "35個" in text


def test_alternatives_differ_and_start_with_the_transcript(model, paths):
    result = model.transcribe(paths["mixed"], alternatives=3)
    ((first, *others),) = [each.readings for each in result.alternatives]
    assert (first.text, first.score) == (result.text, 0) and others
    assert all(tokenize_text(each.text) != tokenize_text(first.text) for each in others)


def test_absent_hotwords_are_not_inserted(model, paths, transcript):
    result = model.transcribe(paths["mixed"], vocabulary=["Kubernetes", "张伟", "prescription"])
    assert not {"kubernetes", "张", "prescription"} & set(tokenize_text(result.text))


@pytest.mark.parametrize("scorer", ["neural", "gmm-svm"])
def test_segment_finds_speech_with_either_scorer(model, paths, transcript, scorer):
    spans = model.segment(paths["mixed"], scorer=scorer).spans
    assert {span.language for span in spans} <= {"zh", "en"}
    assert spans[0].start == pytest.approx(transcript.words[0].start, abs=0.1)
    assert spans[-1].end == pytest.approx(transcript.words[-1].end, abs=0.1)


def test_scorer_changes_the_result(model, paths):
    for method in (model.segment, partial(model.transcribe, omega=1, alternatives=2)):
        assert method(paths["mixed"], scorer="gmm-svm") != method(paths["mixed"], scorer="neural")


def test_unsupported_language_has_a_placeholder_unless_guess_is_set(model, speech):
    audio = speech["mandarin"][: 2 * SAMPLE_RATE], SAMPLE_RATE
    result = model.transcribe(audio, languages="nan")
    (word,), (span,) = result.words, model.segment(audio, languages="nan").spans
    assert (word.text, word.language, word.start, word.end) == (
        "[Minnan]",
        "nan",
        span.start,
        span.end,
    )
    assert "placeholder" in result.warnings[0]
    guess = model.transcribe(audio, languages="nan", guess=True)
    assert "今天" in guess.text and guess.language == "nan" and "guess" in guess.warnings[0]


def test_phones_partition_each_word(model, speech, transcript):
    words = model.transcribe((speech["mixed"][: 3 * SAMPLE_RATE], SAMPLE_RATE), phones=True).words
    for word in words:
        assert (word.phones[0].start, word.phones[-1].end) == (word.start, word.end)
        assert all(a.start < a.end == b.start for a, b in pairwise(word.phones))
    assert [phone.phone for phone in words[1].phones[:3]] == ["m", "i", "ŋ"]
    assert "phones" not in transcript.to_dict()["words"][0]


def test_hotword_spelling_survives_normalization_and_missing_terms_are_named(model, paths):
    vocabulary = ["天气", "三十五", "Kubernetes"]
    result = model.transcribe(
        paths["mandarin"], vocabulary=vocabulary, script="traditional", numbers="digits"
    )
    assert "天气" in result.text and "三十五個" in result.text
    (warning,) = result.warnings
    assert "Kubernetes" in warning and "天气" not in warning


def test_segment_resolves_single_words(model, paths, transcript):
    expected = [switch.time for switch in transcript.switches]
    assert [s.time for s in model.segment(paths["mixed"]).switches] == pytest.approx(
        expected, abs=0.2
    )


def test_align_preserves_the_text_and_rejects_a_mismatch(model, speech, paths):
    text = "今天天氣很好，我們班有35個人（一起）去公園散步。"
    audio = np.concatenate([np.zeros(20 * SAMPLE_RATE), speech["mandarin"]]), SAMPLE_RATE
    result = model.align(audio, text)
    assert result.text == text and result.switches == () and result.words[0].start > 20
    with pytest.raises(diglot.AudioError, match="does not match"):
        model.align(paths["english"], text)


def test_a_filler_makes_no_switch_and_a_long_pause_ends_a_span():
    rows = [("so", 0, "en"), ("呃", 1, "zh"), ("yes", 2, "en"), ("好", 3, "zh"), ("对", 6, "zh")]
    words = [Word(text, start, start + 0.5, language, 1) for text, start, language in rows]
    result = to_transcript(list(to_segments(words)), None, 7, [])
    assert result.switches == (diglot.Switch(2.75, "en", "zh"),)
    assert [(span.start, span.end) for span in result.spans] == [(0, 2.5), (3, 3.5), (6, 6.5)]


def test_small_encodes_clear_mandarin_once(model, paths, monkeypatch):
    monkeypatch.delattr("diglot.whisper.encoder.Encoder.encode_features")
    assert model.transcribe(paths["mandarin"]).language == "zh"
