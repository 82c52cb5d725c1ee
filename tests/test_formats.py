"""Writers. Each format is checked with a reader other than the library that writes it."""

import csv
import html
import io
import json
import shutil
import subprocess
import zipfile
from dataclasses import replace
from itertools import pairwise
from xml.etree import ElementTree

import pylangacq
import pytest
import srt
import textgrid
import webvtt
from builders import (
    CALL,
    DIALOGUE,
    MONOLOGUE,
    create_transcript,
    create_words,
    get_timed_texts,
    save_result,
)
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from diglot import UsageError, Word, render
from diglot.annotation.results import Phone
from diglot.annotation.timeline import to_segmentation
from diglot.formats.registry import FORMATS
from diglot.formats.saved import read_saved
from diglot.text.spacing import get_display_width

LANGUAGES = {
    "我们": "zh",
    "开会，": "zh",
    "好。": "zh",
    "project": "en",
    "didn't.": "en",
    "R&D": "en",
}
AUDIO_NAME = '=<b>&"a b".wav'

requires_praat = pytest.mark.skipif(not shutil.which("praat"), reason="needs praat")
requires_sctk = pytest.mark.skipif(not shutil.which("sctk"), reason="needs sctk")
seeded = settings(
    derandomize=True,
    max_examples=20,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


def build_transcript(entries):
    """Build a transcript from (text, preceding pause in ms, duration in ms) entries."""
    words, end_ms = [], 0
    for text, pause_ms, duration_ms in entries:
        start_ms, end_ms = end_ms + pause_ms, end_ms + pause_ms + duration_ms
        words.append(Word(text, start_ms / 1000, end_ms / 1000, LANGUAGES[text], 0.9))
    return create_transcript(words, AUDIO_NAME)


transcripts = st.lists(
    st.tuples(
        st.sampled_from(list(LANGUAGES)),
        st.sampled_from([0, 0, 0, 137, 2500]),
        st.integers(20, 900),
    ),
    max_size=60,
).map(build_transcript)
SAMPLE = build_transcript([(text, 100, 400) for text in LANGUAGES])


def read_csv_rows(content):
    return list(csv.DictReader(io.StringIO(content)))


def get_tier_labels(result, directory):
    grid = textgrid.TextGrid.fromFile(save_result(result, "textgrid", directory))
    return {tier.name: [interval.mark for interval in tier if interval.mark] for tier in grid}


@pytest.mark.parametrize(
    ("texts", "segment_count"),
    [
        ("他 说： “我们 走 吧。” 大家 就 都 走 了。", 2),
        ("We meet at 9 a.m. in the U.S. office.", 1),
        ("We meet at 9 a.m. Then we leave.", 2),
        ("The U.S. Navy and Dr. J. Smith, e.g. Tom.", 1),
        ('"Really?" he asked. "Yes." She left.', 3),
    ],
)
def test_sentence_segmentation(texts, segment_count):
    assert len(create_transcript(create_words(texts)).segments) == segment_count


def test_a_switch_is_within_one_speaker():
    assert [(s.speaker, s.from_, s.to, s.time) for s in DIALOGUE.switches] == [
        ("S1", "zh", "en", 2.1)
    ]
    assert DIALOGUE.text == "我们明天开会，有deadline。That sounds good."
    assert not CALL.switches


def test_json_omits_unset_optional_keys():
    row = json.loads(render(SAMPLE, "json"))
    assert (
        " ".join(row)
        == "audio duration language warnings spans switches text words segments alternatives"
    )
    assert list(row["words"][0]) == ["text", "start", "end", "language", "confidence"]
    assert row["switches"] == [{"time": 1.55, "from": "zh", "to": "en"}]


@seeded
@given(transcripts, st.sampled_from([20, 42]), st.booleans())
def test_subtitles_contain_every_word_within_the_limits(result, line_width, han_latin_space):
    style = {"line_width": line_width, "han_latin_space": han_latin_space}
    cues = list(srt.parse(render(result, "srt", **style)))
    assert "".join("".join(cue.content for cue in cues).split()) == "".join(result.text.split())
    assert all(left.start < left.end <= right.start for left, right in pairwise(cues))
    for cue in cues:
        lines = cue.content.splitlines()
        assert len(lines) <= 2 and max(map(get_display_width, lines)) <= line_width
        assert (cue.end - cue.start).total_seconds() <= 7
    captions = webvtt.from_string(render(result, "vtt", **style))
    assert [html.unescape(caption.text) for caption in captions] == [cue.content for cue in cues]


@pytest.mark.parametrize(
    ("texts", "phrase"),
    [("今天 邀请 我 的 朋友 打球", "我的"), ("We saw the big red car", "the big")],
)
def test_a_subtitle_line_keeps_a_function_word_with_its_phrase(texts, phrase):
    content = render(create_transcript(create_words(texts)), "srt", line_width=16)
    lines = next(srt.parse(content)).content.split("\n")
    assert len(lines) == 2 and any(phrase in line for line in lines)


def test_webvtt_tags_languages_and_voices():
    assert "<lang en>project didn't.</lang>" in render(SAMPLE, "vtt")
    assert [caption.voice for caption in webvtt.from_string(render(DIALOGUE, "vtt"))] == [
        "S1",
        "S2",
    ]


@pytest.mark.parametrize(
    ("texts", "style", "expected"),
    [
        ("我 用 iPhone， 买 了 3 个。", {"han_latin_space": True}, "我用 iPhone，买了 3 个。"),
        ("呃， 我们 嗯 走 啊。", {"fillers": False}, "我们走。"),
        ("运动 啊， 男生 喜欢。", {"fillers": False}, "运动，男生喜欢。"),
        ("We uh, need 5mm.", {"fillers": False}, "We need 5mm."),
        ("Um, we are uh done.", {"fillers": False}, "We are done."),
        ("好， 走 吧。", {"final_punctuation": False}, "好，走吧"),
        ("走 吗？", {"final_punctuation": False}, "走吗？"),
        ("in the U.S.", {"final_punctuation": False}, "in the U.S."),
    ],
)
def test_style_options(texts, style, expected):
    result = create_transcript(create_words(texts))
    assert render(result, "txt", **style) == f"{expected}\n"
    assert next(srt.parse(render(result, "srt", **style))).content == expected


def test_an_invalid_line_width_is_rejected():
    with pytest.raises(UsageError, match="line_width"):
        render(SAMPLE, "srt", line_width=0)


def test_text_formats_label_speakers_and_channels():
    assert render(DIALOGUE, "txt") == "S1: 我们明天开会，有deadline。\nS2: That sounds good.\n"
    assert [cue.content for cue in srt.parse(render(CALL, "srt"))] == [
        "Channel 1: 你好世界。",
        "Channel 2: Hello there.",
    ]


def test_markdown_and_docx_have_a_paragraph_per_turn():
    assert render(DIALOGUE, "md").split("\n\n")[1:] == [
        "**S1** (00:00:00) 我们明天开会，有deadline。",
        "**S2** (00:00:01) That sounds good.\n",
    ]
    document = ElementTree.fromstring(
        zipfile.ZipFile(io.BytesIO(render(DIALOGUE, "docx"))).read("word/document.xml")
    )
    assert ["".join(paragraph.itertext()) for paragraph in document.findall(".//{*}p")] == [
        "a.wav",
        "S1 (00:00:00) 我们明天开会，有deadline。",
        "S2 (00:00:01) That sounds good.",
    ]


@pytest.mark.parametrize(("texts", "language"), [("我们 开会", "zh-CN"), ("我們 開會", "zh-TW")])
def test_docx_declares_the_script_for_font_selection(texts, language):
    archive = zipfile.ZipFile(io.BytesIO(render(create_transcript(create_words(texts)), "docx")))
    for name in ("styles", "settings"):
        assert f'w:eastAsia="{language}"' in archive.read(f"word/{name}.xml").decode()


def test_markdown_escapes_markup():
    text = "<b> *x* [a](b) &amp; `c`"
    page = MarkdownIt().render(render(create_transcript(create_words(text)), "markdown"))
    assert html.escape(text) in page


@seeded
@given(transcripts)
def test_textgrid_and_eaf_contain_the_words(tmp_path, result):
    grid = textgrid.TextGrid.fromFile(save_result(result, "textgrid", tmp_path))
    assert grid.getNames() == ["segments", "words", "languages", "pinyin"]
    intervals = [(item.minTime, item.maxTime, item.mark) for item in grid[1] if item.mark]
    assert intervals == get_timed_texts(result.words)

    path = tmp_path / "a.eaf"
    path.write_text(render(result, "eaf"), "utf-8")
    eaf = ElementTree.parse(path)
    slots = {
        slot.get("TIME_SLOT_ID"): int(slot.get("TIME_VALUE")) / 1000
        for slot in eaf.iter("TIME_SLOT")
    }
    assert get_timed_texts(result.words) == [
        (slots[item.get("TIME_SLOT_REF1")], slots[item.get("TIME_SLOT_REF2")], item[0].text)
        for item in eaf.findall("TIER[@TIER_ID='words']//ALIGNABLE_ANNOTATION")
    ]
    assert eaf.find("HEADER/MEDIA_DESCRIPTOR").get("RELATIVE_MEDIA_URL") == f"./{AUDIO_NAME}"


def test_eaf_does_not_link_an_annotation_file_as_media():
    assert "MEDIA_DESCRIPTOR" not in render(replace(SAMPLE, audio="a.TextGrid"), "eaf")


def test_overlapping_speakers_have_separate_tiers(tmp_path):
    labels = get_tier_labels(DIALOGUE, tmp_path)
    assert labels["S1 - languages"] == ["zh", "en"]
    assert labels["S2 - words"] == ["That", "sounds", "good."]


def test_overlapping_words_of_one_speaker_are_all_written(tmp_path):
    words = [Word("a", 0, 1, "en", 1), Word("b", 0.5, 0.9, "en", 1), Word("c", 2, 2, "en", 1)]
    assert get_tier_labels(create_transcript(words), tmp_path)["words"] == ["a", "b", "c"]


def test_phone_and_syllable_tiers(tmp_path):
    words = []
    for word, symbols in zip(
        create_words("今年 extra", seconds=1), ["tɕ i n n j ɛ n", "ɛ k s t ɹ ə"], strict=True
    ):
        times = (round(word.start + index / 10, 3) for index in range(11))
        phones = (
            Phone(symbol, *pair)
            for symbol, pair in zip(symbols.split(), pairwise(times), strict=False)
        )
        words.append(replace(word, phones=tuple(phones)))
    labels = get_tier_labels(create_transcript(words), tmp_path)
    assert labels["syllables"] == ["tɕin", "njɛn", "ɛk", "stɹə"]
    assert len(labels["phones"]) == 13
    (restored,) = read_saved(tmp_path / "a.TextGrid")
    assert [word.phones for word in restored.words] == [word.phones for word in words]
    assert restored.tiers is None


@requires_praat
def test_praat_opens_the_textgrid(tmp_path):
    script = tmp_path / "read.praat"
    script.write_text(
        f'Read from file: "{save_result(DIALOGUE, "textgrid", tmp_path)}"\n'
        "label$ = Get label of interval: 4, 2\nwriteInfoLine: label$\n"
    )
    output = subprocess.check_output(["praat", "--run", "--utf8", script], encoding="utf-8")
    assert output.strip() == "wǒ men"


def test_csv_contains_the_words_and_no_formula():
    rows = read_csv_rows(render(SAMPLE, "csv"))
    assert [row["text"] for row in rows] == list(LANGUAGES)
    assert rows[0]["audio"] == f"'{AUDIO_NAME}"
    assert "speaker" not in rows[0]


def test_concatenated_csv_has_one_header_for_all_results():
    parts = (
        FORMATS["csv"].write(result, stream_index=index)
        for index, result in enumerate([SAMPLE, CALL])
    )
    assert [row["channel"] for row in read_csv_rows("".join(parts))] == [*[""] * 6, *"1212"]


def test_switches_csv():
    words = create_words("我们 有", speaker="S1") + create_words("a meeting", 1.5, speaker="S1")
    result = create_transcript(words + create_words("yes", 1.0, speaker="S2"))
    (row,) = read_csv_rows(render(result, "switches"))
    assert list(row.values()) == [
        "a.wav",
        "1.4",
        "zh",
        "en",
        "S1",
        "",
        "0.2",
        "有",
        "a",
        "我们有",
        "a meeting",
    ]
    timeline = to_segmentation(result.spans, "a.wav", 3, [])
    assert read_csv_rows(render(timeline, "switches"))[0]["pause"] == "0.2"


def test_chat_marks_languages_and_participants(tmp_path):
    first, second = pylangacq.read_chat(str(save_result(DIALOGUE, "chat", tmp_path))).utterances()
    assert [token.word for token in first.tokens] == ["我们", "明天", "开会", "有", "deadline", "."]
    assert (first.time_marks, second.time_marks) == ((500, 2500), (1100, 2300))
    assert (first.participant, second.participant) == ("S1", "S2")
    assert "deadline@s:eng" in render(DIALOGUE, "cha") and "[- eng] That" in render(DIALOGUE, "cha")


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ("I don’t know", "I don't know ."),
        ("in 2019, 50%?", "in twenty nineteen fifty percent ?"),
        ("2019年 “好！”", "二零一九年 好 !"),
        ("R&D - GPT-4", "R and D GPT four ."),
        ("£130 XX", "one hundred thirty pounds X_X ."),
    ],
)
def test_chat_words_contain_no_digits_or_reserved_characters(texts, expected):
    assert f"*PAR:\t{expected} \x15" in render(create_transcript(create_words(texts)), "chat")


def test_chat_media_header():
    assert "@Media:\ta, video\n" in render(replace(MONOLOGUE, audio="a.mp4"), "chat")
    assert "@Media:\ta, audio, unlinked\n" in render(create_transcript([]), "chat")


def test_ctm_and_rttm_contain_channels_and_speakers():
    assert [line.split()[1] for line in render(CALL, "ctm").splitlines()] == list("1122")
    assert render(replace(MONOLOGUE, channel=2), "ctm").startswith("a 2 0.500 0.400 我们 0.900\n")
    assert render(DIALOGUE, "ctm").splitlines()[-1].endswith(" deadline 0.900 lex S1")
    assert "SPEAKER a 1 1.100 1.200 <NA> <NA> S2 <NA> <NA>" in render(DIALOGUE, "rttm").splitlines()


def test_recording_ids_of_homophonous_names_differ():
    contents = (render(replace(SAMPLE, audio=name), "ctm") for name in ("他.wav", "她.wav"))
    assert len({content.split()[0] for content in contents}) == 2


@requires_sctk
@pytest.mark.parametrize(
    "result", [SAMPLE, DIALOGUE, CALL, replace(MONOLOGUE, audio="会议 v1.2.wav", channel=3)]
)
def test_sctk_validates_ctm_and_rttm(tmp_path, result):
    ctm, rttm = (save_result(result, name, tmp_path) for name in ("ctm", "rttm"))
    assert subprocess.run(["sctk", "ctmValidator", "-l", "mandarin", "-i", ctm]).returncode == 0
    assert subprocess.run(["sctk", "rttmValidator", "-i", rttm]).returncode == 0


@requires_sctk
def test_sctk_scores_ctm_and_rttm(tmp_path):
    ctm, rttm = (save_result(SAMPLE, name, tmp_path) for name in ("ctm", "rttm"))
    stm = tmp_path / "a.stm"
    stm.write_text(
        f"{ctm.read_text('utf-8').split()[0]} 1 s 0 4 我们 开会 好 project didn't R&D\n", "utf-8"
    )
    sclite = ["sclite", "-r", stm, "stm", "-h", ctm, "ctm", "-e", "utf-8", "-o", "pra", "stdout"]
    assert b"(#C #S #D #I) 6 0 0 0" in subprocess.check_output(["sctk", *sclite])
    report = subprocess.check_output(["sctk", "md-eval", "-r", rttm, "-s", rttm], text=True)
    assert "SCORED SPEAKER TIME =      2.80" in report and "ERROR = 0.00" in report
