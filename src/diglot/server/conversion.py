"""The task of `/v1/audio/convert`: a saved or corrected result, in another format."""

import shutil
from collections.abc import Iterator
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

from starlette.responses import Response

from diglot.annotation.normalization import normalize_transcript
from diglot.annotation.results import Segmentation, Transcript
from diglot.audio.recording import Recording
from diglot.errors import UsageError
from diglot.formats.corrections import Realigner
from diglot.formats.readers import READERS
from diglot.formats.realignment import SentenceAligner
from diglot.formats.saved import read_saved
from diglot.model import Model
from diglot.server.fields import ConversionForm
from diglot.server.rendering import Renderer
from diglot.server.scheduler import Job

MAX_RESULT_BYTES = 2**28  # a result is parsed in memory


def convert_result(model: Model, form: ConversionForm, job: Job) -> Iterator[Response]:
    audio = job.wrap_file(form.audio.file) if form.audio else None
    result = _read_upload(form, _create_realigner(model, form, job))
    if isinstance(result, Transcript):
        result = normalize_transcript(result, form.script, form.numbers, form.vocabulary)
    yield Renderer(form, type(result)).render_result(result, audio)


def _create_realigner(model: Model, form: ConversionForm, job: Job) -> Realigner | None:
    if not (upload := form.audio):
        return None
    aligner = SentenceAligner(
        lambda channel: Recording(job.wrap_file(upload.file), form.channel or channel),
        lambda: model,
    )
    return lambda _, sentence: aligner.align_sentence(sentence)


def _read_upload(form: ConversionForm, realign: Realigner | None) -> Segmentation:
    """The readers take a path, so the upload is copied to a temporary directory."""
    filename = form.file.filename or "file"
    suffix = PurePath(filename).suffix.lower()
    if suffix not in READERS:
        raise UsageError(f"{filename}: the suffix must be one of {', '.join(READERS)}")
    if (form.file.size or 0) > MAX_RESULT_BYTES:
        raise UsageError(f"{filename}: a result may have at most {MAX_RESULT_BYTES:,} bytes")
    with TemporaryDirectory() as directory:
        path = Path(directory, f"result{suffix}")
        with path.open("wb") as file:
            shutil.copyfileobj(form.file.file, file)
        try:
            results = read_saved(path, tier=form.tier, realign=realign)
        except UsageError as error:
            raise UsageError(str(error).replace(str(path), filename)) from error
    if len(results) != 1:
        raise UsageError(f"{filename}: expected one result, got {len(results)}")
    return results[0]
