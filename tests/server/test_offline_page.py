"""The page that `--format html` writes, in Chromium."""

import base64
import io
import json
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from diglot import Word, render
from diglot.annotation.transcript import to_segments, to_transcript
from diglot.audio.recording import read_waveform
from diglot.utils.time_units import SAMPLE_RATE

MARKUP = "</script><script>alert(1)</script>."
WORDS = [
    Word("我们", 0.5, 1.0, "zh", 0.9, "S1"),
    Word("的", 1.0, 1.5, "zh", 0.9, "S1"),
    Word("project。", 1.5, 2.0, "en", 0.3, "S1"),
    Word("唔該。", 2.5, 3.0, "yue", 0.9, "S2"),
    Word(MARKUP, 3.5, 4.0, "en", 0.2, "S1"),
]
DURATION_SECONDS = 5


def build_result(words, audio, duration=DURATION_SECONDS):
    return to_transcript(list(to_segments(words)), audio and str(audio), duration, [])


def generate_tone(frequency, seconds=DURATION_SECONDS):
    return 0.5 * np.sin(2 * np.pi * frequency * np.arange(seconds * SAMPLE_RATE) / SAMPLE_RATE)


def get_position(page):
    return page.evaluate("document.querySelector('audio').currentTime")


@pytest.fixture
def open_result(page, tmp_path):
    def open_page(result):
        path = tmp_path / "page.html"
        path.write_text(render(result, "html"), "utf-8")
        page.goto(path.as_uri())
        page.locator("#viewer").wait_for()

    return open_page


@pytest.fixture(scope="module")
def result(write_audio):
    audio = write_audio("a&amp;b.wav", generate_tone(440))
    return replace(build_result(WORDS, audio), language_probabilities={"yue": 0.97})


def test_page_is_self_contained_and_keeps_text_as_text(page, open_result, result):
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    open_result(result)
    assert page.title() == "a&amp;b.wav"
    assert page.locator(".word").all_inner_texts() == [word.text for word in WORDS]
    assert re.search(r"Cantonese\s.*97% probability", page.locator("#legend").inner_text())
    page.locator(".word").nth(3).click()
    assert 2.5 <= get_position(page) <= DURATION_SECONDS
    page.wait_for_function("() => document.querySelector('audio').ended")
    assert all(url.startswith(("file:", "data:", "blob:")) for url in urls)


def test_timeline_seeks_to_the_clicked_point(page, open_result, result):
    open_result(result)
    timeline = page.locator("#timeline")
    timeline.click(position={"x": 0.25 * timeline.bounding_box()["width"], "y": 10})
    assert get_position(page) == pytest.approx(1.25, abs=0.02)  # inside a span, not at its start
    assert page.locator(".word.playing").all_inner_texts() == ["的"]


def test_keys_go_to_switches_and_low_confidence_words(page, open_result, result):
    open_result(result)
    assert page.locator(".low-confidence").all_inner_texts() == ["project。", MARKUP]
    for key, expected in [("s", 1.5), ("d", 3.5), ("Shift+D", 1.5), ("j", 2.5), ("k", 0.5)]:
        page.keyboard.press(key)
        assert get_position(page) == pytest.approx(expected, abs=0.01), key


def test_corrections_survive_a_reload_and_convert_reads_them(
    page, open_result, result, run, tmp_path
):
    open_result(result)
    for key, text in [("r", "王 <b>"), ("e", "他们的 budget。")]:
        page.keyboard.press(key)
        page.keyboard.press("ControlOrMeta+a")
        page.keyboard.insert_text(text)
        page.reload()  # while the editor is still open
        page.locator("#viewer").wait_for()
    assert page.locator(".segment p").first.inner_text() == "他们的 budget。"
    assert page.locator(".segment .speaker").all_inner_texts() == ["王 <b>", "S2", "王 <b>"]
    with page.expect_download() as download:
        page.get_by_role("button", name="Download JSON").press("Enter")
    shutil.copy(download.value.path(), tmp_path / "corrected.json")
    converted = json.loads(run("convert", "corrected.json", "--format", "json").stdout)
    assert converted["segments"][0]["text"].replace(" ", "") == "他们的budget。"
    assert "budget。" in [word["text"] for word in converted["words"]]
    assert {word["speaker"] for word in converted["words"]} == {"王 <b>", "S2"}


def test_escape_discards_an_edit_and_revert_restores_the_original(page, open_result, result):
    open_result(result)
    sentence = page.locator(".segment p").first
    for final_key, expected in [("Escape", "我们的project。"), ("Enter", "我们的project。好")]:
        page.keyboard.press("e")
        page.keyboard.insert_text("好")
        page.keyboard.press(final_key)
        assert sentence.inner_text() == expected
    page.get_by_role("button", name="Revert").click()
    assert sentence.inner_text() == "我们的project。"


def test_page_without_audio_says_so_and_keeps_the_current_word_in_view(page, open_result):
    words = [Word(f"Word{index}.", index, index + 0.5, "en", 0.9) for index in range(200)]
    words[150] = replace(words[150], confidence=0.1)
    page.set_viewport_size({"width": 320, "height": 568})
    open_result(build_result(words, "missing-" + "x" * 80 + ".wav", 200))
    assert "no audio" in page.locator("#warnings").inner_text()
    page.keyboard.press("d")
    expect(page.locator(".word.playing")).to_have_text("Word150.")
    expect(page.locator(".word.playing")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


@pytest.mark.parametrize("words", [[], [Word("Hello.", 1, 2, "en", 0.9, channel=2)]])
def test_page_of_one_channel_embeds_only_that_channel(write_audio, words):
    audio = write_audio("stereo.wav", generate_tone(440), generate_tone(1000))
    html = render(replace(build_result(words, audio), channel=2), "html")
    config = json.loads(re.search('id="config">(.*?)</script>', html)[1])
    waveform = read_waveform(io.BytesIO(base64.b64decode(config["recording"]["audio"])))
    spectrum = np.abs(np.fft.rfft(waveform[SAMPLE_RATE : 2 * SAMPLE_RATE]))  # 1 Hz per bin
    assert spectrum[440] < spectrum[1000] / 1000
