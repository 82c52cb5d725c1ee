"""The HTTP API, through the `openai` client where that has the route."""

import inspect
import io
import json
import zipfile
from pathlib import Path

import httpx
import openai
import pytest
import srt
from openai.types import audio as schemas
from pydantic import TypeAdapter

from diglot import Model, render
from diglot.formats.style import Style
from diglot.server import fields

STREAM_EVENT = TypeAdapter(schemas.TranscriptionStreamEvent)


@pytest.fixture
def transcribe(server, paths):
    def create_transcription(file=paths["mixed"], **options):
        file = Path(file) if isinstance(file, str) else file
        create = server.create_client().audio.transcriptions.create
        return create(model="gpt-transcribe", file=file, **options)

    return create_transcription


@pytest.fixture
def saved_result(transcript, tmp_path):
    path = tmp_path / "result.json"
    path.write_text(render(transcript, "json"), "utf-8")
    return path


def test_openai_client_reads_json_text_and_subtitles(server, transcribe, transcript):
    assert [model.id for model in server.create_client().models.list()] == ["small"]
    response = schemas.Transcription.model_validate(transcribe(include=["logprobs"]).to_dict())
    assert response.text == transcribe(language="zh", response_format="text").strip()
    assert response.text == transcript.text
    assert {language.code for language in response.languages} == {"zh", "en"}
    assert [entry.token for entry in response.logprobs] == [w.text for w in transcript.words]
    assert "meeting" in next(srt.parse(transcribe(response_format="srt"))).content


def test_verbose_json_has_word_times(transcribe, transcript):
    verbose = transcribe(
        response_format="verbose_json", timestamp_granularities=["word", "segment"]
    )
    schemas.TranscriptionVerbose.model_validate(verbose.to_dict())
    expected = [(word.text, word.start) for word in transcript.words]
    assert [(word.word, word.start) for word in verbose.words] == expected


def test_streamed_deltas_add_up_to_the_text(transcribe, transcript):
    *deltas, done = [STREAM_EVENT.validate_python(e.to_dict()) for e in transcribe(stream=True)]
    assert done.type == "transcript.text.done"
    assert "".join(event.delta for event in deltas) == done.text == transcript.text


def test_diarized_json_labels_speakers_with_and_without_streaming(transcribe):
    response = transcribe(response_format="diarized_json", chunking_strategy="auto")
    segments = schemas.TranscriptionDiarized.model_validate(response.to_dict()).segments
    assert segments[0].speaker == "A"
    stream = transcribe(
        response_format="diarized_json", stream=True, extra_body={"speaker_names": ["王", "Li"]}
    )
    events = [STREAM_EVENT.validate_python(event.to_dict()) for event in stream]
    streamed = [event for event in events if event.type == "transcript.text.segment"]
    assert [event.text for event in streamed] == [segment.text for segment in segments]
    assert streamed[0].speaker == "王"


def test_languages_and_keywords_take_effect(transcribe, transcript):
    assert "这个" in transcript.text or "我们" in transcript.text
    text = transcribe(languages=["zh-TW", "en"], keywords=["MeeTing", "Kubernetes"]).text
    assert "MeeTing" in text and ("這個" in text or "我們" in text)


@pytest.mark.parametrize(
    ("values", "languages", "script"),
    [
        ({"language": "en"}, ("zh", "en"), "simplified"),
        ({"language": "auto"}, None, "simplified"),
        ({"language": "zh-TW"}, ("zh", "en"), "traditional-tw"),
        ({"language": "zh_Hant", "script": "simplified"}, ("zh", "en"), "simplified"),
        ({"languages[]": ["en-HK"]}, ("en",), "simplified"),
        ({"languages": "zh-Hant,ja"}, ("zh", "ja"), "traditional"),
    ],
)
def test_language_tags_select_languages_and_script(values, languages, script):
    arguments = fields.TranscriptionOptions.model_validate(values).to_arguments()
    assert (arguments["languages"], arguments["script"]) == (languages, script)


@pytest.mark.parametrize(
    ("method", "form"),
    [
        (Model.transcribe, fields.TranscriptionForm),
        (Model.identify, fields.IdentificationForm),
        (Model.segment, fields.SegmentationForm),
        (Model.align, fields.AlignmentForm),
        (Style, fields.ConversionForm),
    ],
)
def test_every_option_has_a_field(method, form):
    assert inspect.signature(method).parameters.keys() - {"self", "audio"} <= {*form.model_fields}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"file": ("notes.wav", b"text " * 1000)}, r"notes\.wav: not audio"),
        ({"file": ("notes.wav", b"text " * 1000), "stream": True}, r"notes\.wav: not audio"),
        ({"response_format": "pdf"}, "response_format: must be one of"),
        ({"response_format": "srt", "stream": True}, "stream: requires"),
        ({"languages": ["zh", "klingon"]}, "(?i)klingon"),
        ({"known_speaker_names": ["agent"]}, "not supported"),
        ({"extra_body": {"omega": 2}}, "omega must be"),
        ({"extra_body": {"speakers": 2, "speaker_model": "model.onnx"}}, "speaker_model"),
    ],
)
def test_invalid_request_gets_an_error_in_openai_schema(transcribe, options, message):
    with pytest.raises(openai.BadRequestError, match=message) as error_info:
        transcribe(**options)
    assert error_info.value.type == "invalid_request_error"


def test_identify_segment_and_align(server, paths, transcript):
    for route in ("identify", "segment"):
        result = server.post_file(route, paths["spanish"]).json()
        assert (result["audio"], result["language"]) == ("spanish.flac", "es")
    response = server.post_file(
        "align", paths["mixed"], text=transcript.text, response_format="ctm"
    )
    assert response.text.startswith("mixed 1 ") and " meeting " in response.text


def test_convert_applies_options_and_writes_binary_formats(server, saved_result):
    options = {"response_format": "txt", "script": "traditional", "han_latin_space": "true"}
    text = server.post_file("convert", saved_result, **options).text
    assert " meeting" in text and ("這個" in text or "我們" in text)
    document = server.post_file("convert", saved_result, response_format="docx").content
    assert b"meeting" in zipfile.ZipFile(io.BytesIO(document)).read("word/document.xml")


def test_convert_never_opens_the_path_in_a_result(server, saved_result):
    assert Path(json.loads(saved_result.read_bytes())["audio"]).is_file()
    html = server.post_file("convert", saved_result, response_format="html").text
    assert "This page has no audio" in html and '"audio": null' in html


@pytest.mark.parametrize("header", ["Host", "Origin"])
def test_cross_origin_request_is_rejected(server, header):
    assert httpx.get(f"{server.url}/v1/models", headers={header: "site.example"}).status_code == 403


def test_api_key_is_required_off_loopback_and_validated(run, protected_server):
    process = run("serve", "--host", "0.0.0.0", timeout=60)
    assert process.returncode == 2 and "DIGLOT_API_KEY" in process.stderr
    assert protected_server.create_client("s3cret/(key)=").models.list().data
    with pytest.raises(openai.AuthenticationError):
        protected_server.create_client("wrong").models.list()


def test_server_sends_no_telemetry(protected_server, telemetry_collector):
    assert httpx.get(f"{protected_server.url}/health").json() == {"status": "ok"}
    port = httpx.URL(protected_server.url).port
    assert {each.laddr.port for each in protected_server.process.net_connections()} == {port}
    telemetry_collector.setblocking(False)
    with pytest.raises(BlockingIOError):
        telemetry_collector.accept()
