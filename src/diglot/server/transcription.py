"""The task of `/v1/audio/transcriptions`, in OpenAI's formats and diglot's."""

import base64
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from string import ascii_uppercase
from typing import Any

from starlette.responses import JSONResponse, PlainTextResponse, Response

from diglot.annotation.results import Transcript
from diglot.formats.mp3 import encode_mp3
from diglot.model import Model
from diglot.pipeline.stream import Stream
from diglot.server import openai
from diglot.server.fields import TranscriptionForm
from diglot.server.job_response import Event
from diglot.server.rendering import Renderer, create_field_error
from diglot.server.scheduler import Job
from diglot.text.spacing import get_word_separator

STREAMING_FORMATS = ("json", "text", "diarized_json", "diglot_json")
# OpenAI labels speakers with letters: A to Z, then AA and so on.
SPEAKER_LETTERS = tuple(map("".join, product(["", "A", "B"], ascii_uppercase)))


class TranscriptionTask:
    """Validates the request when it is created, and transcribes when it is called."""

    def __init__(self, model: Model, form: TranscriptionForm) -> None:
        self._model, self._form, self._format = model, form, form.response_format
        self._renderer = Renderer(form, Transcript, ["verbose_json", "diarized_json"])
        if form.stream and self._format not in STREAMING_FORMATS:
            message = f"requires a response_format of {', '.join(STREAMING_FORMATS)}"
            raise create_field_error("stream", message)
        if form.known_speaker_names or form.known_speaker_references:
            message = "not supported: send speaker_names, in order of appearance"
            raise create_field_error("known_speaker_references", message)
        self._arguments = form.to_arguments()
        if self._format == "diarized_json":
            defaults = {"speakers": "auto", "speaker_names": SPEAKER_LETTERS}
            self._arguments = defaults | self._arguments

    def __call__(self, job: Job) -> Iterator[Response | Event]:
        form = self._form
        audio = job.wrap_file(form.file.file)
        stream = self._model.stream(audio, channel=form.channel, **self._arguments)
        job.add_cancel_callback(stream.close)
        if form.stream:
            yield from _generate_deltas(stream)
        transcript = replace(stream.finish(), audio=form.file.filename)
        if form.stream:
            done_event = {"type": "transcript.text.done", **self._build_summary(transcript)}
            if self._format == "diarized_json":  # speaker labels are final only now
                yield from openai.build_diarized_body(transcript)["segments"]
            if self._format == "diglot_json":
                done_event["result"] = transcript.to_dict()
            if "audio" in form.include:
                done_event["audio"] = base64.b64encode(encode_mp3(audio, form.channel)).decode()
            yield done_event
        elif body := self._build_json_body(transcript):
            yield JSONResponse(body | {"usage": openai.build_usage(transcript.duration)})
        elif self._format == "text":
            yield PlainTextResponse(f"{transcript.text}\n")
        else:
            yield self._renderer.render_result(transcript, audio)

    def _build_summary(self, transcript: Transcript) -> dict[str, Any]:
        with_logprobs = "logprobs" in self._form.include
        return openai.build_summary(transcript.text, transcript.words, with_logprobs)

    def _build_json_body(self, transcript: Transcript) -> dict[str, Any] | None:
        """Return the body if the format is one of OpenAI's JSON formats."""
        match self._format:
            case "json":
                return self._build_summary(transcript)
            case "verbose_json":
                with_words = "word" in self._form.timestamp_granularities
                return openai.build_verbose_body(transcript, with_words)
            case "diarized_json":
                return openai.build_diarized_body(transcript)
        return None


def _generate_deltas(stream: Stream) -> Iterator[Event]:
    """Yield an event per segment. `end` and `duration`, in seconds, give the progress."""
    previous_text = ""
    for segment in stream:
        yield {
            "type": "transcript.text.delta",
            "delta": get_word_separator(previous_text, segment.text) + segment.text,
            "end": segment.end,
            "duration": stream.expected_duration,
        }
        previous_text = segment.text
