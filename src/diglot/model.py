"""The public API: constructs the components and injects them into the pipeline."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Unpack

from diglot.acoustic.bundle import ModelBundle
from diglot.acoustic.emissions import BACKBONE
from diglot.acoustic.model import AcousticModel
from diglot.acoustic.shared_model import SharedEncoderModel
from diglot.annotation.results import Identification, Segmentation, Transcript, Word
from diglot.annotation.transcript import to_segments, to_transcript
from diglot.asr.recognizer import Recognizer
from diglot.asr.registry import RecognizerSpec, resolve_model
from diglot.audio.recording import Audio, Recording
from diglot.errors import UsageError
from diglot.lid.identifier import LanguageIdentifier
from diglot.options import (
    Device,
    Languages,
    Method,
    OptionArguments,
    Options,
    Scorer,
    SpeakerModel,
    Speakers,
    expand_options,
    validate_choice,
)
from diglot.pipeline.live import LiveSession
from diglot.pipeline.session import RecordingSession
from diglot.pipeline.stream import Stream
from diglot.runtime.parallel import locked_cached_property
from diglot.runtime.sessions import RuntimeConfig
from diglot.text.languages import to_codes
from diglot.utils.arrays import FloatArray
from diglot.utils.time_units import SAMPLE_RATE
from diglot.whisper.checkpoint import Checkpoint

if TYPE_CHECKING:
    from diglot.pipeline.transcriber import Transcriber

type PathLike = str | os.PathLike[str]


def load(
    model: PathLike = "turbo",
    *,
    listener: PathLike | None = None,
    threads: int = 0,
    device: Device = "cpu",
) -> Model:
    """Return a `Model`. Its components are downloaded, built and loaded on first use.

    Args:
        model: The recognizer's checkpoint: a short name, a Hub repository or a directory.
        listener: A Listener directory from `diglot train` or `diglot teach`.
        threads: The number of cores to use, or 0 for all that are available.
        device: `cpu`, in int8, or `cuda`, in half precision.
    """
    if threads < 0:
        raise UsageError(f"threads must be positive, or 0 for all cores, got {threads}")
    validate_choice("device", device, Device)
    runtime = RuntimeConfig(threads, device)
    runtime.validate_device()
    spec, backbone = resolve_model(model, runtime), Checkpoint(BACKBONE, runtime)
    backbone = spec.whisper if spec.whisper.source == backbone.source else backbone
    return Model(spec, AcousticModel(backbone, ModelBundle(listener)))


class Model:
    """A recognizer and a language identifier. Create one with `diglot.load`.

    Its methods share these arguments:
        audio: A path, a binary file, or `(samples, sample_rate)`.
        languages: The candidate languages: `"zh,en"`, or a list of codes or names.
        channel: The only channel to read, counted from 1.
    """

    def __init__(self, spec: RecognizerSpec, acoustic_model: AcousticModel) -> None:
        self._spec, self._acoustic_model = spec, acoustic_model
        self.identifier = LanguageIdentifier(acoustic_model)

    @locked_cached_property
    def recognizer(self) -> Recognizer:
        return self._spec.create_recognizer(self._acoustic_model)

    @expand_options
    def transcribe(
        self,
        audio: Audio,
        *,
        languages: Languages = None,
        channel: int | None = None,
        **options: Unpack[OptionArguments],
    ) -> Transcript:
        """Return the words with their languages and times, and the language switches."""
        return self.stream(audio, languages=languages, channel=channel, **options).finish()

    @expand_options
    def stream(
        self,
        audio: Audio,
        *,
        languages: Languages = None,
        channel: int | None = None,
        **options: Unpack[OptionArguments],
    ) -> Stream:
        """Like `transcribe`, but return an iterator that yields each segment once it is decoded."""
        transcriber = self._create_transcriber(languages, Options(**options))
        worker_count = self._spec.whisper.runtime.worker_count
        return Stream(Recording(audio, channel), transcriber, worker_count)

    @expand_options
    def start_session(
        self,
        sample_rate: int = SAMPLE_RATE,
        languages: Languages = None,
        **options: Unpack[OptionArguments],
    ) -> LiveSession:
        """Start transcribing live mono audio, which the caller pushes to the session."""
        transcriber = self._create_transcriber(languages, Options(**options))
        return LiveSession(transcriber, sample_rate)

    def identify(
        self,
        audio: Audio,
        *,
        languages: Languages = None,
        channel: int | None = None,
        method: Method = "default",
    ) -> Identification:
        """Return the main language or Chinese dialect: `und` if unknown, `zxx` if no speech."""
        validate_choice("method", method, Method)
        return self.identifier(Recording(audio, channel), _parse_languages(languages), method)

    def segment(
        self,
        audio: Audio,
        *,
        languages: Languages = None,
        channel: int | None = None,
        scorer: Scorer = "neural",
        speakers: Speakers = None,
        speaker_model: SpeakerModel = None,
        speaker_names: Sequence[str] = (),
    ) -> Segmentation:
        """Return the language spans and switches, without decoding. Options are `transcribe`'s."""
        options = Options(
            scorer=scorer,
            speakers=speakers,
            speaker_model=speaker_model,
            speaker_names=speaker_names,
        )
        session = RecordingSession(self.identifier, _parse_languages(languages), options)
        return session.segment_recording(Recording(audio, channel))

    def align(
        self, audio: Audio, text: str, *, channel: int | None = None, phones: bool = False
    ) -> Transcript:
        """Force-align `text`, in Mandarin or English. With `phones`, align its phones too."""
        from diglot.alignment.transcripts import align_text  # imports the lexicons

        recording = Recording(audio, channel)
        words = align_text(text, recording, self._acoustic_model, phones)
        segments = list(to_segments([replace(word, channel=channel) for word in words]))
        transcript = to_transcript(segments, recording.name, recording.duration, recording.warnings)
        return replace(transcript, channel=channel)

    def align_sentence(
        self, text: str, waveform: FloatArray, start_seconds: float, phones: bool = False
    ) -> list[Word]:
        """Force-align one sentence with its 16 kHz `waveform`, which begins at `start_seconds`."""
        from diglot.alignment.transcripts import align_sentence  # imports the lexicons

        return align_sentence(text, waveform, start_seconds, self._acoustic_model, phones)

    def prepare(self) -> None:
        """Download, build and load the checkpoints now, instead of on first use."""
        self.recognizer.load_models()

    def _create_transcriber(self, languages: Languages, options: Options) -> Transcriber:
        from diglot.pipeline.transcriber import Transcriber  # imports the lexicons

        codes = _parse_languages(languages)
        session = RecordingSession(self.identifier, codes, options, self._shared_model)
        return Transcriber(session, self.recognizer)

    @locked_cached_property
    def _shared_model(self) -> SharedEncoderModel | None:
        """Heads on the recognizer's encoder, unless the Listener directory has its own."""
        whisper, acoustic_model = self._spec.whisper, self._acoustic_model
        if not acoustic_model.bundle.has_packaged_heads:
            return None
        if whisper is acoustic_model.whisper and self._spec.sherpa_source is None:
            return SharedEncoderModel.from_backbone(acoustic_model)
        return SharedEncoderModel.from_turbo(whisper) if whisper.is_published_turbo else None


def _parse_languages(languages: Languages) -> tuple[str, ...] | None:
    return None if languages is None else to_codes(languages)
