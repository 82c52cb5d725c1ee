"""Run a model over the clips of a manifest, and summarize its results."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from time import perf_counter
from typing import Any

from diglot.annotation.results import Segmentation, Transcript
from diglot.audio.endpointing import read_speech
from diglot.audio.recording import Audio
from diglot.errors import AudioError
from diglot.evaluation.diarization import compare_speaker_texts, compare_turns, join_speaker_texts
from diglot.evaluation.languages import (
    Summary,
    Trial,
    cut_windows,
    sort_clips_by_speaker,
    to_three_way,
)
from diglot.evaluation.rates import Rate, Ratio, compare_rates, pool_rates
from diglot.evaluation.transcripts import collect_ratios, compare_transcripts
from diglot.manifests.clip import Clip
from diglot.model import Model
from diglot.options import Languages, Method, SpeakerModel, Speakers
from diglot.text.languages import CODE_SWITCH_LANGUAGES, NO_SPEECH, UNKNOWN_LANGUAGE
from diglot.utils.arrays import FloatArray
from diglot.utils.console import report_error, track_progress
from diglot.utils.time_units import SAMPLE_RATE

SPEAKER_MER = "speaker_attributed_mer"


@dataclass(frozen=True)
class Report:
    clips: int  # the number of clips whose transcript was scored
    transcription: Mapping[str, Rate]
    identification: Sequence[Summary]
    failures: Mapping[str, str]  # the error message of each unreadable file
    diarization: Mapping[str, Rate]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


class Evaluator:
    """Accumulates scores over clips. An unreadable file is reported and skipped.

    `speakers` and `speaker_model` apply to the clips that have reference turns.
    """

    def __init__(
        self,
        model: Model,
        languages: Languages = None,
        speakers: Speakers = "auto",
        speaker_model: SpeakerModel = None,
    ) -> None:
        self._model, self._languages = model, languages
        self._speaker_options: dict[str, Any] = {
            "speakers": speakers,
            "speaker_model": speaker_model,
        }
        self._failures: dict[str, str] = {}
        self._audio_seconds = self._decoding_seconds = 0.0
        self._clip_count = 0
        # Each metric's ratios, by clip index.
        self._transcription: dict[str, dict[int, Ratio]] = defaultdict(dict)
        self._diarization: dict[str, dict[int, Ratio]] = defaultdict(dict)
        self.trials: list[Trial] = []

    @property
    def real_time_factor(self) -> float | None:
        """The wall time of transcription divided by the duration of its audio."""
        return (
            round(self._decoding_seconds / self._audio_seconds, 3) if self._audio_seconds else None
        )

    def score_clips(self, clips: Sequence[Clip], should_transcribe: bool = True) -> None:
        """Score each clip against its reference text and reference turns, where it has them."""
        indexed_clips = list(enumerate(clips))
        if should_transcribe and any(map(_has_scorable_text, clips)):
            self._model.prepare()  # keeps the download out of `real_time_factor`
        for index, clip in track_progress(indexed_clips, "Evaluating"):
            options = {
                "languages": self._languages,
                **(self._speaker_options if clip.turns else {}),
            }
            with self._record_failure(clip):
                if should_transcribe and _has_scorable_text(clip):
                    self._score_transcript(index, clip, options)
                elif clip.turns:
                    self._score_turns(index, clip, self._model.segment(clip.get_audio(), **options))

    def identify(
        self, clips: Sequence[Clip], lengths: Sequence[float | None], method: Method = "default"
    ) -> None:
        """Run LID on windows of each of `lengths` in seconds, or on whole files for None."""
        clips = sort_clips_by_speaker(clip for clip in clips if clip.languages)
        for seconds in lengths:
            if seconds:
                for clip, window in cut_windows(self._read_clip_speech(clips), seconds):
                    self._run_trial(clip, (window, SAMPLE_RATE), seconds, method)
                continue
            for clip in track_progress(clips, "Identifying"):
                with self._record_failure(clip):
                    self._run_trial(clip, clip.get_audio(), None, method)

    def build_report(self) -> Report:
        trials_by_length = defaultdict(list)
        for trial in self.trials:
            trials_by_length[trial.seconds].append(trial)
        transcription, diarization = (
            pool_rates({name: list(ratios.values()) for name, ratios in metrics.items()})
            for metrics in (self._transcription, self._diarization)
        )
        summaries = list(map(Summary.of, trials_by_length.values()))
        return Report(self._clip_count, transcription, summaries, self._failures, diarization)

    def compare_with(self, baseline: Evaluator) -> dict[str, Rate]:
        """Return each rate minus `baseline`'s, with a paired interval, on the clips both scored."""
        baseline_metrics, differences = baseline._transcription | baseline._diarization, {}
        for name, ratios in (self._transcription | self._diarization).items():
            baseline_ratios = baseline_metrics.get(name, {})
            indices = sorted(ratios.keys() & baseline_ratios.keys())
            pair = ([values[index] for index in indices] for values in (baseline_ratios, ratios))
            if difference := compare_rates(*pair):
                differences[name] = difference
        return differences

    def _score_transcript(self, index: int, clip: Clip, options: Mapping[str, Any]) -> None:
        audio, start_time = clip.get_audio(), perf_counter()
        transcript = self._model.transcribe(audio, **options)
        self._decoding_seconds += perf_counter() - start_time
        self._audio_seconds += transcript.duration
        if clip.text is not None:
            self._clip_count += 1
            comparison = compare_transcripts(clip.text, transcript, clip.words)
            for name, (ratio,) in collect_ratios([comparison]).items():
                self._transcription[name][index] = ratio
        if clip.turns:
            self._score_turns(index, clip, transcript)

    def _score_turns(self, index: int, clip: Clip, result: Segmentation) -> None:
        for name, ratio in compare_turns(clip.turns, result.turns or ()).get_ratios().items():
            self._diarization[name][index] = ratio
        if isinstance(result, Transcript) and _has_turn_texts(clip):
            texts = join_speaker_texts(clip.turns), join_speaker_texts(result.segments)
            self._diarization[SPEAKER_MER][index] = compare_speaker_texts(*texts)

    def _run_trial(self, clip: Clip, audio: Audio, seconds: float | None, method: Method) -> None:
        result = self._model.identify(audio, languages=self._languages, method=method)
        known = (*self._model.identifier.languages, NO_SPEECH)
        expected = tuple(
            to_three_way(code) if method == "lvcsr" else code if code in known else UNKNOWN_LANGUAGE
            for code in clip.languages
        )
        self.trials.append(
            Trial(
                seconds,
                clip.languages,
                expected,
                result.language,
                result.probability,
                result.scores,
            )
        )

    def _read_clip_speech(self, clips: Sequence[Clip]) -> Iterator[tuple[Clip, FloatArray]]:
        for clip in track_progress(clips, "Identifying"):
            with self._record_failure(clip):
                yield clip, read_speech(clip.get_audio())

    @contextmanager
    def _record_failure(self, clip: Clip) -> Iterator[None]:
        try:
            yield
        except AudioError as error:
            if str(clip.audio) not in self._failures:
                report_error(error)
            self._failures[str(clip.audio)] = str(error)


def _has_turn_texts(clip: Clip) -> bool:
    return bool(clip.turns) and all(turn.text is not None for turn in clip.turns)


def _has_scorable_text(clip: Clip) -> bool:
    """The scoring tokenizer covers only Mandarin and English."""
    has_text = clip.text is not None or _has_turn_texts(clip)
    return has_text and set(clip.languages) <= set(CODE_SWITCH_LANGUAGES)
