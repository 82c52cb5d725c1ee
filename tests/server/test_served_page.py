"""The page that `diglot serve` serves, in Chromium."""

import base64
import re
from pathlib import Path

from playwright.sync_api import expect

DROP_FILES = """files => {
  const dataTransfer = new DataTransfer();
  for (const [name, data] of files)
    dataTransfer.items.add(new File([Uint8Array.fromBase64(data)], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def open_page(page, server):
    page.goto(server.url)
    page.locator("#welcome").wait_for()


def download_text(page, format_name):
    page.get_by_label("Format").select_option(format_name)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    return download.value.suggested_filename, Path(download.value.path()).read_text("utf-8")


def test_dropped_files_are_transcribed_played_corrected_and_kept(page, server, write_audio, speech):
    audio = write_audio("talk.aiff", speech["mixed"], codec="pcm_s16be")  # Chromium lacks AIFF
    files = [("talk.aiff", audio.read_bytes()), ("notes.wav", b"text " * 100)]
    open_page(page, server)
    page.evaluate(DROP_FILES, [[name, base64.b64encode(data).decode()] for name, data in files])
    page.locator(".word", has_text="meeting").click()
    page.wait_for_function("() => document.querySelector('audio').played.length")
    page.locator(".edit").first.click()
    page.get_by_label("Sentence", exact=True).fill("明天的workshop取消了。")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("[data-status=failed]")).to_have_count(1)

    page.reload()
    expect(page.locator(".segment p").first).to_have_text("明天的workshop取消了。")
    filename, subtitles = download_text(page, "srt")
    assert filename == "talk.srt" and "明天的workshop取消了" in subtitles
    assert re.search('"audio": "[^"]{9999}', download_text(page, "html")[1])
    page.set_viewport_size({"width": 320, "height": 568})
    assert page.evaluate("document.documentElement.scrollWidth") <= 320

    page.locator("[data-status=failed] .select").click()
    expect(page.locator("#job-error")).to_contain_text("notes.wav: not audio")
    expect(page.get_by_role("button", name="Retry")).to_be_visible()
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_label("Delete notes.wav").click()
    expect(page.locator("#recordings li")).to_have_count(1)


def test_progress_is_shown_and_cancel_ends_the_request(page, server, long_recording, wait_until):
    open_page(page, server)
    page.set_input_files("#file-input", long_recording)
    expect(page.locator("#job-status")).to_have_text(re.compile(r"Transcribing, \d+%"))
    expect(page.locator("#captions")).to_contain_text("meeting")
    page.get_by_role("button", name="Cancel", exact=True).click()
    expect(page.locator("#job-status")).to_have_text("Canceled")
    wait_until(lambda: not server.list_uploads())


def test_microphone_gives_live_captions_with_an_api_key(page, protected_server, speech):
    page.context.grant_permissions(["microphone"])
    open_page(page, protected_server)
    page.get_by_label("API key").fill("s3cret/(key)=")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Record", exact=True).click()
    caption = page.locator("#captions p").first.inner_text()
    assert len(caption.split()) >= 2
    page.locator("#job-stop").click()
    expect(page.locator("#transcript")).to_contain_text(" ".join(caption.split()[:2]))
    page.wait_for_function("() => document.querySelector('audio').duration > 1")


def test_reload_during_a_recording_loses_no_audio(page, server):
    page.context.grant_permissions(["microphone"])
    open_page(page, server)
    page.route_web_socket("**/realtime", lambda socket: socket.close())
    page.reload()
    page.get_by_role("button", name="Record", exact=True).click()
    expect(page.locator("#job-error")).to_contain_text("recording continues")
    expect(page.locator("#job-status")).to_have_text(re.compile("Recording, 0:(0[3-9]|[1-5])"))
    page.reload()
    page.locator(".word").first.wait_for()
    page.wait_for_function("() => document.querySelector('audio').duration > 2.5")


def test_failures_are_explained_and_can_be_retried(page, server, write_audio):
    open_page(page, server)
    page.get_by_role("button", name="Record", exact=True).click()  # without permission
    expect(page.locator("#alert")).to_contain_text("icrophone")
    page.get_by_role("button", name="Dismiss").click()
    page.context.set_offline(True)
    page.set_input_files("#file-input", write_audio("silence.wav", [0] * 16_000))
    expect(page.locator("#job-error")).to_contain_text("could not be reached")
    page.context.set_offline(False)
    page.get_by_role("button", name="Retry").press("Enter")
    expect(page.locator("#summary")).to_contain_text("no speech")
