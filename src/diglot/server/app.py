"""The server's routes."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, BinaryIO

from fastapi import FastAPI, Form, WebSocket
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, Response
from fastapi.telemetry import TelemetryConfig
from starlette.exceptions import HTTPException

from diglot.annotation.results import Identification, Result, Segmentation, Transcript
from diglot.errors import AudioError, DiglotError
from diglot.formats.page import render_served_page
from diglot.formats.registry import FORMATS
from diglot.model import Model
from diglot.options import Options
from diglot.server import fields
from diglot.server.admission import AdmissionMiddleware
from diglot.server.conversion import convert_result
from diglot.server.errors import build_error_response
from diglot.server.job_response import Event, JobResponse, Task
from diglot.server.realtime import RealtimeConnection
from diglot.server.rendering import Renderer
from diglot.server.scheduler import Job, Scheduler
from diglot.server.transcription import TranscriptionTask

MULTIPART = Form(media_type="multipart/form-data")
# By default, environment variables can make FastAPI export traces and logs of every request.
NO_TELEMETRY = TelemetryConfig(auto_configure=False, tracing=False, metrics=False, logs=False)


def create_app(
    model: Model, name: str, api_key: str | None, queue_size: int, upload_timeout_seconds: float
) -> FastAPI:
    """Return an application that serves `model` under `name`."""
    # Both documentation pages load from a CDN.
    app = FastAPI(title="diglot", docs_url=None, redoc_url=None, telemetry=NO_TELEMETRY)
    app.add_middleware(AdmissionMiddleware, api_key, queue_size, upload_timeout_seconds)
    for error_class in (DiglotError, HTTPException, RequestValidationError):
        app.add_exception_handler(error_class, lambda _, error: build_error_response(error))
    scheduler = Scheduler()

    def schedule_task(task: Task, filename: str | None) -> Response:
        def run_task(job: Job) -> Iterator[Response | Event]:
            try:
                yield from task(job)
            except AudioError as error:
                raise AudioError(f"{filename}: {error}") from error

        return JobResponse(scheduler, run_task)

    def schedule_method[R: Result](
        form: fields.OutputFields,
        result_type: type[R],
        method: Callable[..., R],
        /,
        **arguments: Any,
    ) -> Response:
        """Schedule a call of one of the model's methods on the upload."""
        renderer = Renderer(form, result_type)

        def call_method(job: Job) -> Iterator[Response]:
            audio: BinaryIO = job.wrap_file(form.file.file)
            result = method(audio, channel=form.channel, **arguments)
            yield renderer.render_result(replace(result, audio=form.file.filename), audio)

        return schedule_task(call_method, form.file.filename)

    @app.get("/", response_class=HTMLResponse)
    async def get_page() -> str:
        return render_served_page({name: FORMATS[name].suffix for name in FORMATS})

    @app.get("/health")
    async def get_health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/v1/models")
    async def list_models() -> dict[str, Any]:
        return {"object": "list", "data": [await get_model(name)]}

    @app.get("/v1/models/{model_id:path}")
    async def get_model(model_id: str) -> dict[str, Any]:
        return {"id": model_id, "object": "model", "created": 0, "owned_by": "diglot"}

    @app.post("/v1/audio/transcriptions")
    async def transcribe_audio(form: Annotated[fields.TranscriptionForm, MULTIPART]) -> Response:
        return schedule_task(TranscriptionTask(model, form), form.file.filename)

    @app.post("/v1/audio/identify")
    async def identify_audio(form: Annotated[fields.IdentificationForm, MULTIPART]) -> Response:
        arguments = {"languages": ",".join(form.languages) or None, "method": form.method}
        return schedule_method(form, Identification, model.identify, **arguments)

    @app.post("/v1/audio/segment")
    async def segment_audio(form: Annotated[fields.SegmentationForm, MULTIPART]) -> Response:
        arguments = {"languages": ",".join(form.languages) or None, **form.select_fields(Options)}
        return schedule_method(form, Segmentation, model.segment, **arguments)

    @app.post("/v1/audio/align")
    async def align_text(form: Annotated[fields.AlignmentForm, MULTIPART]) -> Response:
        return schedule_method(form, Transcript, model.align, text=form.text, phones=form.phones)

    @app.post("/v1/audio/convert")
    async def convert_file(form: Annotated[fields.ConversionForm, MULTIPART]) -> Response:
        return schedule_task(
            partial(convert_result, model, form), (form.audio or form.file).filename
        )

    @app.websocket("/v1/realtime")
    async def serve_realtime(websocket: WebSocket) -> None:
        await RealtimeConnection(websocket, model).serve_connection()

    return app
