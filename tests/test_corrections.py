"""Readers of saved results, including those that a user has corrected."""

import json
from dataclasses import replace
from itertools import pairwise

import pytest
from builders import (
    CALL,
    DIALOGUE,
    MONOLOGUE,
    create_transcript,
    create_words,
    get_timed_texts,
    read_edited,
    save_result,
)
from praatio import textgrid
from pympi.Elan import Eaf

from diglot import UsageError, Word, render
from diglot.annotation.timeline import to_segmentation
from diglot.evaluation.tokens import tokenize_text
from diglot.formats.saved import read_saved

FIRST_SENTENCE = "我们有meeting，你来吗？"


def get_tracked_texts(items):
    return [(item.channel, item.speaker, item.text) for item in items]


def add_textgrid_tiers(path, *tiers):
    grid = textgrid.openTextgrid(str(path), False)
    for tier in tiers:
        grid.addTier(tier)
    grid.save(str(path), "short_textgrid", True)


@pytest.mark.parametrize("name", ["json", "textgrid", "eaf", "csv"])
@pytest.mark.parametrize("result", [MONOLOGUE, DIALOGUE, CALL, create_transcript([])])
def test_formats_with_word_times_round_trip(tmp_path, result, name):
    (restored,) = read_saved(save_result(result, name, tmp_path))
    assert get_timed_texts(restored.words) == get_timed_texts(result.words)
    assert get_tracked_texts(restored.segments) == get_tracked_texts(result.segments)
    assert (restored.spans, restored.switches) == (result.spans, result.switches)
    assert (restored.turns, restored.tiers, restored.warnings) == (result.turns, None, ())
    assert restored == result or name != "json"


@pytest.mark.parametrize("name", ["json", "textgrid", "eaf", "csv"])
def test_timelines_round_trip(tmp_path, name):
    timeline = to_segmentation(DIALOGUE.spans, "a.wav", DIALOGUE.duration, [], DIALOGUE.turns)
    (restored,) = read_saved(save_result(timeline, name, tmp_path))
    assert replace(restored, audio="a.wav", duration=timeline.duration) == timeline


@pytest.mark.parametrize("name", ["srt", "vtt", "chat"])
@pytest.mark.parametrize("result", [MONOLOGUE, DIALOGUE, CALL])
def test_formats_without_word_times_round_trip(tmp_path, result, name):
    path = save_result(result, name, tmp_path)
    (restored,) = read_saved(path)
    assert [(s.channel, s.speaker, s.start) for s in restored.segments] == [
        (s.channel, s.speaker, s.start) for s in result.segments
    ]
    assert tokenize_text(restored.text) == tokenize_text(result.text)
    save_result(result, "json", tmp_path)
    assert read_saved(path) == [result]


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("json", f'"text": "{FIRST_SENTENCE}"', '"text": "我们有新的project，你来吗？"'),
        ("textgrid", FIRST_SENTENCE, "我们有新的project，你来吗？"),
        ("eaf", FIRST_SENTENCE, "我们有新的project，你来吗？"),
        ("csv", "meeting，", "新的project，"),
        ("srt", "meeting", "新的project"),
        ("vtt", "<lang en>meeting", "新的<lang en>project"),
        ("chat", "meeting@s:eng", "新的 project@s:eng ,"),
    ],
)
def test_an_edited_sentence_is_kept(tmp_path, name, old, new):
    edited = read_edited(MONOLOGUE, name, tmp_path, old, new)
    assert edited.text.replace(",", "，") == "我们有新的project，你来吗？Thank you very much."
    assert (edited.segments[0].start, edited.segments[0].end) == (0.5, 2.9)
    assert all(left.start < left.end <= right.start for left, right in pairwise(edited.words))
    assert [switch.to for switch in edited.switches] == ["en", "zh", "en"]


@pytest.mark.parametrize("name", ["eaf", "textgrid", "srt"])
def test_a_selected_channel_is_restored(tmp_path, name):
    result = replace(create_transcript(create_words("Hello there.", channel=2)), channel=2)
    if name != "eaf":  # the only one of these that can store it
        save_result(result, "json", tmp_path)
    (restored,) = read_saved(save_result(result, name, tmp_path))
    assert restored.channel == restored.words[0].channel == 2


def test_only_the_edited_sentence_is_realigned(tmp_path):
    requests = []

    def realign(result, sentence):
        requests.append((result.audio, sentence.text, sentence.start, sentence.end))
        return create_words("That is fine.", 1.2, 0.3)

    save_result(DIALOGUE, "json", tmp_path)
    edited = read_edited(DIALOGUE, "srt", tmp_path, "sounds good", "is fine", realign=realign)
    assert requests == [("a.wav", "That is fine.", 1.1, 2.3)]
    assert edited.segments[0] == DIALOGUE.segments[0]
    assert (edited.segments[1].start, edited.segments[1].speaker) == (1.2, "S2")


def test_unchanged_words_keep_their_times_without_audio(tmp_path):
    edited = read_edited(MONOLOGUE, "json", tmp_path, 'very much.", "start"', 'so much.", "start"')
    assert [(word.start, word.end) for word in edited.words] == [
        (word.start, word.end) for word in MONOLOGUE.words
    ]
    assert edited.words[-2].text == "so" and not edited.warnings


def test_json_segments_can_be_deleted_and_reassigned(tmp_path):
    row = DIALOGUE.to_dict()
    row["segments"][0]["text"], row["segments"][1]["speaker"] = "", "Ann"
    (tmp_path / "a.json").write_text(json.dumps(row, indent=2))
    (edited,) = read_saved(tmp_path / "a.json")
    assert get_tracked_texts(edited.segments) == [(None, "Ann", "That sounds good.")]
    assert {item.speaker for item in (*edited.words, *edited.turns)} == {"Ann"}


@pytest.mark.parametrize("name", ["srt", "chat"])
def test_an_edit_of_only_spaces_is_kept(tmp_path, name):
    result = create_transcript(create_words("Ask any one."))
    save_result(result, "json", tmp_path)
    assert read_edited(result, name, tmp_path, "any one", "anyone").text == "Ask anyone."


@pytest.mark.parametrize("name", ["json", "textgrid"])
def test_an_edited_word_overrules_its_stale_segment(tmp_path, name):
    edited = read_edited(MONOLOGUE, name, tmp_path, '"我们"', '"we"')
    assert edited.text.startswith("we有meeting")
    assert (edited.words[0].language, edited.switches[0].to) == ("en", "zh")


@pytest.mark.parametrize(
    ("texts", "old", "new", "expected"),
    [
        ("他 有 meeting", "meeting", "team meeting 啊", "他有team meeting啊"),
        ("他 有 meeting", "他", "她", "她有meeting"),
        ("a b supercalifragilistic", "supercalifragilistic", "", "a b"),
        ("a b supercalifragilistic", "supercalifragilistic", "no", "a b no"),
    ],
)
def test_words_are_preferred_unless_they_are_known_to_be_unedited(
    tmp_path, texts, old, new, expected
):
    result = create_transcript(create_words(texts))
    assert read_edited(result, "textgrid", tmp_path, f'"{old}"', f'"{new}"').text == expected


def test_an_ambiguous_edit_warns_and_tier_resolves_it(tmp_path):
    arguments = (MONOLOGUE, "textgrid", tmp_path, "you very", "you so")
    assert "--tier segments" in read_edited(*arguments).warnings[0]
    edited = read_edited(*arguments, tier="segments")
    assert edited.text.endswith("you so much.") and not edited.warnings


def test_the_original_json_shows_which_tier_was_edited(tmp_path):
    save_result(MONOLOGUE, "json", tmp_path)
    for old, new in [("you very", "you so"), ('"very"', '"so"')]:
        edited = read_edited(MONOLOGUE, "textgrid", tmp_path, old, new)
        assert edited.words[-2].text == "so" and not edited.warnings
    save_result(edited, "json", tmp_path)  # no longer the original, so it must not revert the edit
    assert read_saved(tmp_path / "a.TextGrid")[0].words[-2].text == "so"


def test_chat_dependent_tiers_survive(tmp_path):
    edited = read_edited(MONOLOGUE, "chat", tmp_path, "@End", "%com:\tsmiles\n@End")
    assert render(edited, "chat").endswith("\x15\n%com:\tsmiles\n@End\n")


@pytest.mark.parametrize(
    ("name", "speaker"), [("words-A", None), ("A - words", "A"), ("words@A", "A")]
)
def test_a_renamed_words_tier_is_read(tmp_path, name, speaker):
    edited = read_edited(MONOLOGUE, "textgrid", tmp_path, '"words"', f'"{name}"')
    assert get_timed_texts(edited.words) == get_timed_texts(MONOLOGUE.words)
    assert ({word.speaker for word in edited.words}, edited.tiers) == ({speaker}, None)


def test_tier_selects_a_words_tier_of_any_name(tmp_path):
    arguments = (MONOLOGUE, "textgrid", tmp_path, '"words"', '"ORT"')
    with pytest.raises(UsageError, match=r"--tier.*'ORT'"):
        read_edited(*arguments)
    assert get_timed_texts(read_edited(*arguments, tier="ORT").words) == get_timed_texts(
        MONOLOGUE.words
    )


def test_two_words_tiers_are_an_error_that_names_both(tmp_path):
    path = save_result(MONOLOGUE, "textgrid", tmp_path)
    add_textgrid_tiers(
        path, textgrid.IntervalTier("Words", [(0, 1, "hello")], 0, MONOLOGUE.duration)
    )
    with pytest.raises(UsageError, match="'words', 'Words'"):
        read_saved(path)
    (selected,) = read_saved(path, tier="words")
    assert selected.text == MONOLOGUE.text and 'name = "Words (2)"' in render(selected, "textgrid")


@pytest.mark.parametrize(
    ("tag", "is_kept"), [("sil", False), ("[laugh]", True), ("<unk>", True), ("{NS}", True)]
)
def test_a_tag_is_not_a_word(tmp_path, tag, is_kept):
    edited = read_edited(MONOLOGUE, "textgrid", tmp_path, '"来"', f'"{tag}"')
    assert edited.text == MONOLOGUE.text.replace("来", "")
    assert edited.switches == MONOLOGUE.switches
    assert (f'"{tag}"' in render(edited, "textgrid")) == is_kept


def test_a_placeholder_is_not_a_tag(tmp_path):
    result = create_transcript([Word("[Minnan]", 1, 3, "nan", 0.0)])
    assert read_saved(save_result(result, "textgrid", tmp_path))[0].text == "[Minnan]"


def test_a_label_of_several_words_is_split(tmp_path):
    edited = read_edited(MONOLOGUE, "textgrid", tmp_path, '"有"', '"有 big team"')
    assert [(word.text, word.language) for word in edited.words[1:4]] == [
        ("有", "zh"),
        ("big", "en"),
        ("team", "en"),
    ]
    assert (edited.words[1].start, edited.words[3].end) == (0.9, 1.3)


def test_user_tiers_survive_conversion(tmp_path):
    path = save_result(MONOLOGUE, "textgrid", tmp_path)
    notes = [(0.25, 1.0, 'see "item [2]"')]
    add_textgrid_tiers(
        path,
        textgrid.IntervalTier("notes", notes, 0, MONOLOGUE.duration),
        textgrid.PointTier("tones", [(0.75, "H*")], 0, MONOLOGUE.duration),
    )
    (result,) = read_saved(path)
    assert [(tier.name, tier.intervals) for tier in result.tiers] == [
        ("notes", tuple(notes)),
        ("tones", ((0.75, 0.75, "H*"),)),
    ]
    for name in ("textgrid", "json"):
        assert read_saved(save_result(result, name, tmp_path))[0].tiers == result.tiers
    assert read_saved(save_result(result, "eaf", tmp_path))[0].tiers[0] == result.tiers[0]


def test_a_corrected_pinyin_label_survives(tmp_path):
    result = create_transcript(create_words("行 吗"))
    assert '"háng"' in render(read_edited(result, "textgrid", tmp_path, "xíng", "háng"), "textgrid")
    assert '"hǎo"' in render(read_edited(result, "textgrid", tmp_path, '"行"', '"好"'), "textgrid")


def test_a_homophone_gets_its_own_tones(tmp_path):
    result = create_transcript(create_words("来自 附件"))
    assert '"fú jiàn"' in render(
        read_edited(result, "textgrid", tmp_path, '"附件"', '"福建"'), "textgrid"
    )


def test_unaligned_eaf_slots_are_interpolated(tmp_path):
    result = create_transcript(create_words("one two three"))
    edited = read_edited(result, "eaf", tmp_path, ' TIME_VALUE="900"', "", count=-1)
    assert get_timed_texts(edited.words) == get_timed_texts(result.words)


def test_symbolic_subdivisions_divide_their_parent(tmp_path):
    eaf = Eaf()
    eaf.add_linguistic_type("subdivision", "Symbolic_Subdivision", timealignable=False)
    eaf.add_tier("utterances")
    eaf.add_tier("words", "subdivision", "utterances")
    eaf.add_annotation("utterances", 1000, 2000, "你好 world")
    eaf.add_ref_annotation("words", "utterances", 1500, "你好")
    eaf.add_ref_annotation("words", "utterances", 1500, "world", next(iter(eaf.tiers["words"][1])))
    eaf.to_file(tmp_path / "a.eaf")
    assert get_timed_texts(read_saved(tmp_path / "a.eaf")[0].words) == [
        (1, 1.5, "你好"),
        (1.5, 2, "world"),
    ]


def test_a_utf16_textgrid_is_read(tmp_path):
    (tmp_path / "a.TextGrid").write_text(render(MONOLOGUE, "textgrid"), "utf-16")
    assert read_saved(tmp_path / "a.TextGrid")[0].text == MONOLOGUE.text


def test_subtitle_markup_is_not_speech(tmp_path):
    (tmp_path / "a.vtt").write_text(
        "WEBVTT\n\nintro\n00:01.000 --> 00:02.000 line:0\n<v Ann><i>Hello</i> [laughs]\nthere\n\n"
        "NOTE check this\n\nnext\n00:03.000 --> 00:04.000\nR&amp;D\n"
    )
    assert get_tracked_texts(read_saved(tmp_path / "a.vtt")[0].segments) == [
        (None, "Ann", "Hello there"),
        (None, None, "R&D"),
    ]


def test_a_colon_in_one_cue_is_not_a_speaker(tmp_path):
    edited = read_edited(MONOLOGUE, "srt", tmp_path, "Thank", "Note: thank")
    assert get_tracked_texts(edited.segments)[1] == (None, None, "Note: thank you very much.")


def test_chat_markup_is_not_speech(tmp_path):
    edited = read_edited(
        MONOLOGUE, "chat", tmp_path, "Thank you", "&-um <Thank you> [/] (.) &=laughs thank\n\tyou"
    )
    assert edited.segments[1].text == "um Thank you thank you very much."


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.TextGrid", b"ooBinaryFile\x08TextGrid\0\0", "binary TextGrid"),
        ("a.TextGrid", b"not a grid", "not a TextGrid"),
        ("a.TextGrid", render(MONOLOGUE, "textgrid").encode()[:-60], "truncated"),
        ("a.json", render(MONOLOGUE, "json").encode("gbk"), "not UTF-8"),
        ("a.json", render(MONOLOGUE, "json").encode("utf-16"), "not UTF-8"),
        ("a.json", render(MONOLOGUE, "json").replace("0.9,", "0.1,", 3).encode(), "start <= end"),
        ("a.eaf", b"<ANNOTATION_DOCUMENT>", "line 1"),
        ("a.srt", render(MONOLOGUE, "srt").replace("02,900 -->", "02 -->").encode(), "timing line"),
        ("a.cha", b"@Begin\n*PAR:\thello .\n@End\n", "time bullet"),
        ("a.csv", b"start,end,text\n1,x,hello\n", "line 2: 'end' must be a number"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_invalid_file_is_rejected_with_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UsageError, match=f"{name}.*{cause}"):
        read_saved(tmp_path / name)
