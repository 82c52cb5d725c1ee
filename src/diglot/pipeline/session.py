"""The stage order from a recording to utterances, with one `ChannelSession` per channel."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from statistics import fmean

from diglot.acoustic.shared_model import SharedEncoderModel
from diglot.acoustic.utterance import Utterance
from diglot.annotation.results import Segmentation
from diglot.annotation.timeline import to_segmentation
from diglot.audio.endpointing import SpeechChunk
from diglot.audio.recording import Recording
from diglot.lid.identifier import LanguageIdentifier
from diglot.lid.spans import find_language_spans
from diglot.options import Options
from diglot.pipeline.channel import ChannelSession
from diglot.pipeline.chunks import detect_track_chunks
from diglot.pipeline.labels import TrackLabels, rename_speakers
from diglot.text.languages import CODE_SWITCH_LANGUAGES, MIXED_LANGUAGE


class RecordingSession:
    """The state of one recording or live stream, up to recognition."""

    def __init__(
        self,
        identifier: LanguageIdentifier,
        languages: tuple[str, ...] | None,
        options: Options,
        shared_model: SharedEncoderModel | None = None,
    ) -> None:
        self.languages, self.options = languages, options
        self.create_channel_session = partial(ChannelSession, identifier, shared_model=shared_model)
        self.code_switch_languages = tuple(
            code for code in CODE_SWITCH_LANGUAGES if languages is None or code in languages
        )
        self.last_languages = self.code_switch_languages or languages  # of the last utterance
        # The downmix's session is created now, so that invalid arguments fail before any read.
        self._channels: dict[int | None, ChannelSession] = {
            None: self.create_channel_session(languages, options)
        }
        self._selected_channel: int | None = None
        # The probability and the frame count of each utterance in a third language.
        self._language_posteriors: dict[str, list[tuple[float, int]]] = defaultdict(list)

    def read_utterances(self, recording: Recording) -> Iterator[list[Utterance]]:
        """Yield the utterances of each chunk that has any, with provisional labels."""
        self._selected_channel = recording.channel
        for chunk in detect_track_chunks(recording.read_tracks()):
            recording.raise_if_cancelled()
            if utterances := self.segment_chunk(chunk):
                yield utterances

    def segment_chunk(self, chunk: SpeechChunk) -> list[Utterance]:
        if chunk.channel not in self._channels:
            session = self.create_channel_session(self.languages, self.options)
            self._channels[chunk.channel] = session
        utterances = self._channels[chunk.channel].segment_chunk(chunk)
        for utterance in utterances:
            self.last_languages = self.code_switch_languages
            if utterance.language != MIXED_LANGUAGE:
                self.last_languages = (utterance.language,)
                row = utterance.language_probability, len(utterance.emissions)
                self._language_posteriors[utterance.language].append(row)
        return utterances

    def segment_recording(self, recording: Recording) -> Segmentation:
        spans = [
            span
            for utterances in self.read_utterances(recording)
            for utterance in utterances
            for span in find_language_spans(utterance, self.code_switch_languages)
        ]
        spans = sorted(self.get_labels().label_spans(spans), key=lambda span: span.start)
        result = to_segmentation(spans, recording.name, recording.duration, recording.warnings)
        return self.add_metadata(result)

    def get_labels(self) -> TrackLabels:
        """Return the best labels so far. They are final after the last chunk."""
        sessions = {key: session for key, session in self._channels.items() if session.has_speech}
        # Speech in only one channel is mono audio that is panned, and has no channel label.
        is_multichannel = len(sessions.keys() - {None}) > 1
        channels = {key: key if is_multichannel else self._selected_channel for key in sessions}
        speaker_count = self.options.speakers if isinstance(self.options.speakers, int) else None
        if speaker_count and len(sessions) > 1:  # it is the total over all channels
            speaker_count = 1 if speaker_count <= len(sessions) else None
        turns = {key: session.get_turns(speaker_count) for key, session in sessions.items()}
        return TrackLabels(channels, rename_speakers(turns, self.options.speaker_names))

    def add_metadata[T: Segmentation](self, result: T) -> T:
        """Return `result` with the turns, the selected channel and each language's posterior."""
        turns = sorted(chain(*self.get_labels().turns.values()), key=lambda turn: turn.start)
        probabilities = {
            code: round(fmean(*zip(*rows, strict=True)), 3)
            for code, rows in self._language_posteriors.items()
        }
        return replace(
            result,
            turns=tuple(turns) if self.options.speakers else None,
            channel=self._selected_channel,
            language_probabilities=probabilities or None,
        )
