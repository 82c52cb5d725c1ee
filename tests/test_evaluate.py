"""Metrics, and the `evaluate` and `mixing` reports."""

import csv
import io
import json
import shutil
from itertools import permutations
from time import process_time

import numpy as np
import pytest
from builders import DIALOGUE, MONOLOGUE, create_transcript, create_words

from diglot import render
from diglot.annotation.results import Turn
from diglot.cli.mixing_report import print_mixing_report
from diglot.evaluation.assignment import maximize_assignment
from diglot.evaluation.code_switching import measure_mixing
from diglot.evaluation.diarization import DiarizationErrors, compare_speaker_texts, compare_turns
from diglot.evaluation.rates import compare_rates, pool_rate
from diglot.evaluation.tokens import tokenize_text
from diglot.evaluation.transcripts import compare_transcripts, summarize_comparisons
from diglot.formats.saved import read_saved


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("這個 Ｐroject，[noise]好！", "这 个 project 好"),
        ("2019年有35人，涨了5%", "二 零 一 九 年 有 三 十 五 人 涨 了 百 分 之 五"),
        (
            "In 1984, the 2nd of 105 didn’t",
            "in nineteen eighty four the second of one hundred five didn't",
        ),
    ],
)
def test_scoring_tokens(text, tokens):
    assert tokenize_text(text) == tokens.split()


def test_rates_are_pooled_over_utterances():
    comparisons = [
        compare_transcripts("我喜欢play basketball", "我喜欢打basketball啊"),
        compare_transcripts("好", ""),
    ]
    rates = {name: rate.value for name, rate in summarize_comparisons(comparisons).items()}
    # One substitution, one insertion and one deletion; the switch is one token late.
    assert rates == {"mer": 50, "accuracy": 66.67, "english_kept": 50, "switch_f1": 100}


def test_a_switch_outside_the_tolerance_is_not_matched():
    counts = compare_transcripts("一二三四five six seven", "一two three four five six seven")
    assert (counts.switches, counts.hypothesis_switches, counts.matched_switches) == (1, 1, 0)


def test_a_paired_interval_excludes_the_variance_between_utterances():
    baseline = [(error_count, 100) for error_count in range(1, 100, 10)]
    candidate = [(error_count - 1, count) for error_count, count in baseline]
    difference = compare_rates(baseline, candidate)
    assert (difference.value, difference.low, difference.high) == (-1, -1, -1)
    assert pool_rate(baseline).high - pool_rate(baseline).low > 20


def test_assignment_equals_exhaustive_search():
    generator = np.random.default_rng(0)
    for row_count in [0, 1, 2, 3, 4, 5] * 5:
        gains = generator.integers(0, 6, (row_count, 5)).astype(float)
        expected = max(
            sum(gains[pair] for pair in enumerate(order))
            for order in permutations(range(5), row_count)
        )
        assert maximize_assignment(gains) == maximize_assignment(gains.T) == expected


def test_diarization_errors_exclude_collars_and_overlap():
    reference = [Turn(0, 10, "A"), Turn(8, 20, "B")]
    hypothesis = [Turn(1, 12, "S2"), Turn(12, 22, "S1")]
    # Scored: A from 0.25 to 7.75 s, and B from 10.25 to 19.75 s.
    expected = DiarizationErrors(speech=17, missed=0.75, false_alarm=1.75, confusion=1.75)
    assert compare_turns(reference, hypothesis) == expected
    assert compare_turns(reference, []) == DiarizationErrors(17, 17, 0, 0)


def test_a_misattributed_token_is_a_deletion_and_an_insertion():
    reference = {"A": "你好 world", "B": "good morning"}
    assert compare_speaker_texts(reference, {"S1": "good morning", "S2": "你好 world"}) == (0, 5)
    assert compare_speaker_texts(reference, {"S1": "你好 world good morning"}) == (4, 5)


def test_mixing_metrics():
    result = create_transcript(create_words("我们 project 开会， 好。", seconds=0.5))
    metrics = measure_mixing([result])
    assert (metrics.cmi, metrics.m_index, metrics.i_index) == (25, 0.6, 0.667)
    assert (metrics.switches_per_minute, metrics.languages["zh"].seconds) == (60, 1.5)
    assert measure_mixing([result, result]).i_index == 0.667


def test_mixing_reports_each_speaker(capsys):
    print_mixing_report([MONOLOGUE, DIALOGUE], "json")
    monologue, dialogue, pooled = map(json.loads, capsys.readouterr().out.splitlines())
    assert (
        " ".join(monologue)
        == "audio duration languages switches switches_a_minute cmi m_index i_index"
    )
    assert monologue["languages"]["zh"] == {
        "seconds": 2,
        "words": 5,
        "spans": 2,
        "median_span": 1,
    }
    assert {name: row["i_index"] for name, row in dialogue["speakers"].items()} == {
        "S1": 0.25,
        "S2": 0,
    }
    assert (pooled["audio"], pooled["switches"]) == (None, 4)

    print_mixing_report([DIALOGUE], "csv")
    rows = csv.DictReader(io.StringIO(capsys.readouterr().out))
    assert [(row["speaker"], row["switches"], row["zh_words"]) for row in rows] == [
        ("", "1", "4"),
        ("S1", "1", "4"),
        ("S2", "0", "0"),
    ]


def test_reading_json_lines_takes_linear_time(tmp_path):
    line = render(create_transcript([]), "json").replace("a.wav", "a" * 4000)

    def measure_seconds(result_count):
        (tmp_path / "a.jsonl").write_text(line * result_count)
        start_time = process_time()
        assert len(read_saved(tmp_path / "a.jsonl")) == result_count
        return process_time() - start_time

    assert measure_seconds(4000) < 12 * measure_seconds(1000)


def write_manifest(directory, clips, *extra_rows):
    rows = list(extra_rows)
    for clip in clips:
        shutil.copy(clip.audio, directory)
        rows.append({"audio": clip.audio.name, "language": clip.languages[0], "text": clip.text})
    (directory / "test.jsonl").write_text("\n".join(map(json.dumps, rows)))


def test_evaluate_scores_plots_and_skips_an_unreadable_file(run, clips, tmp_path):
    missing_row = {"audio": "missing.wav", "language": "en", "text": "missing"}
    write_manifest(tmp_path, [clips["mandarin"], clips["english"]], missing_row)
    process = run(*"evaluate test.jsonl -m small --seconds 2,4 --plots plots -f json".split())  # noqa: SIM905
    report = json.loads(process.stdout)
    assert report["clips"] == 2 and report["transcription"]["mer"]["value"] < 10
    assert report["identification"][1]["confusions"] == {"en": {"en": 1}, "zh": {"zh": 1}}
    assert len(list((tmp_path / "plots").glob("*.png"))) == 4
    assert process.returncode == 1 and process.stderr.count("missing.wav") == 1


def test_evaluate_compares_models_on_turns(run, clips, tmp_path):
    clip = clips["english"]
    turn = {
        "start": clip.words[0].start,
        "end": clip.words[-1].end,
        "speaker": "A",
        "text": clip.text,
    }
    write_manifest(tmp_path, [], {"audio": str(clip.audio.resolve()), "turns": [turn]})
    arguments = "evaluate test.jsonl -m small,tiny --speaker-model builtin -f json"
    small, tiny = map(json.loads, run(*arguments.split()).stdout.splitlines())
    assert (small["model"], small["difference"], tiny["model"]) == ("small", {}, "tiny")
    assert small["diarization"]["der"]["value"] < 10
    small_mer, tiny_mer = (
        row["diarization"]["speaker_attributed_mer"]["value"] for row in (small, tiny)
    )
    assert small_mer < 10
    assert tiny["difference"]["speaker_attributed_mer"]["value"] == pytest.approx(
        tiny_mer - small_mer, abs=0.02
    )
