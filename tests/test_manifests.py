import json
import math

import pytest

from diglot.errors import UsageError
from diglot.manifests.read import read_manifest


def read_content(directory, name, content):
    (directory / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_manifest(directory / name)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", '\ufeff{"audio": "a.wav", "text": "好, ok", "language": "cmn"}\r\n\r\n'),
        ("a.csv", '\ufeffAudio,TEXT,Language\r\n\r\na.wav,"好, ok",zh\r\n,,\r\n'),
        ("a.json", '[\n{\n"audio": "a.wav",\n"text": "好, ok", "language": "zh"\n}\n]\n'),
        ("a.csv", "audio; text; language\na.wav;好, ok;Mandarin"),
        ("a.csv", "sep=;\nTest set, May\n\nFile Name;text;language\na.wav;好, ok;zh"),
        ("a.tsv", "path\tsentence\tlocale\na.wav\t好, ok\tzh-CN\n"),
    ],
)
def test_manifest_dialects_give_the_same_clip(tmp_path, name, content):
    (clip,) = read_content(tmp_path, name, content)
    assert (clip.audio, clip.text, clip.languages) == (tmp_path / "a.wav", "好, ok", ("zh",))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"audio": "a"}\n{"text": "b"}', "line 2: 'audio' is missing"),
        (b'{"audio": "a"}\n{"audio": ', "line 2: not JSON"),
        (b'[\n{"audio": "a"},\n{"text": "b"}\n]', "line 3: 'audio' is missing"),
        (b'[\n{"audio": "a"},\n{"audio": "b"}', "line 3: not JSON"),
        (b'{"audio": "a", "channel": 0}', "counted from 1"),
        (b'{"audio": "a", "turns": [{"start": 2, "end": 1, "speaker": "A"}]}', "start <= end"),
        (b"audio,text\na.wav,well, yes", "line 2: 3 cells under 2 headings"),
        (b"audio,text,Text\na,b,c", "line 1: two columns"),
        (b'audio,text\na.wav,"one\nb.wav,two"\n', "line 2: a quotation mark"),
        ("audio,text\na,你好".encode("gbk"), "line 2: not UTF-8"),
        (b"audio,start,end\na.wav,,2", "line 2: 'start' is missing"),
        (b"audio,start,end\na.wav,1,2\nTotal,1,2", "line 3: 'audio' must be a file name"),
        (b"", "empty"),
    ],
)
def test_an_invalid_manifest_is_rejected_with_its_line_and_cause(tmp_path, content, cause):
    with pytest.raises(UsageError, match=cause):
        read_content(tmp_path, "manifest", content)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ('a.wav\t"one\nb.wav\ttwo\nc.wav\tthree"\n', ['"one', "two", 'three"']),
        ('a.wav\t"Yes," he said\n', ['"Yes," he said']),
        ('a.wav\t"two\nlines, ""quoted"""\n', ['two\nlines, "quoted"']),
    ],
)
def test_quotation_marks_in_tsv(tmp_path, rows, expected):
    assert [
        clip.text for clip in read_content(tmp_path, "a.tsv", f"audio\ttext\n{rows}")
    ] == expected


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ({"audio_filepath": "a.wav", "offset": 30, "duration": 2}, (30, 32)),
        ({"audio_filepath": "a.wav", "duration": 2}, (0, 2)),
        ({"audio": "a.wav", "offset": "1,5"}, (1.5, math.inf)),
        ({"audio": "a.wav", "start": "０．５", "end": 2}, (0.5, 2)),
        ({"audio": "a.wav", "duration": 2}, None),
    ],
)
def test_clip_intervals(tmp_path, row, expected):
    assert read_content(tmp_path, "a.jsonl", json.dumps(row))[0].part == expected


@pytest.mark.parametrize(
    ("language", "expected"), [("yue", ["yue", "yue"]), ("zh+en", ["zh", "en"])]
)
def test_a_word_language_is_optional(tmp_path, language, expected):
    words = [{"text": text, "start": 0, "end": 1} for text in ("好", "ok")]
    row = json.dumps({"audio": "a.wav", "language": language, "words": words})
    assert [word.language for word in read_content(tmp_path, "a.jsonl", row)[0].words] == expected


def test_common_voice(tmp_path):
    (tmp_path / "clips").mkdir()
    (clip,) = read_content(tmp_path, "a.tsv", "client_id\tpath\tlocale\nc\ta.mp3\tzh-HK\n")
    assert (clip.audio, clip.speaker, clip.languages) == (tmp_path / "clips/a.mp3", "c", ("yue",))


def test_kaldi(tmp_path, paths, speech):
    (tmp_path / "wav.scp").write_text(f"r {paths['english']}")
    (tmp_path / "segments").write_text("u r 1 2.5\nv r 1 -1")
    (tmp_path / "text").write_text("u the corner")
    bounded, open_ended = read_manifest(tmp_path)
    assert (bounded.text, len(bounded.get_audio()[0])) == ("the corner", 24000)
    assert len(open_ended.get_audio()[0]) == len(speech["english"]) - 16000
    (tmp_path / "wav.scp").write_text("r sox a.wav -t wav - |")
    with pytest.raises(UsageError, match="command"):
        read_manifest(tmp_path)
