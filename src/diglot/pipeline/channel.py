"""The stages from a speech chunk to utterances: diarization, acoustic model and LID."""

from dataclasses import replace
from itertools import chain

from diglot.acoustic.shared_model import SharedEncoderModel
from diglot.acoustic.utterance import Utterance
from diglot.annotation.results import Turn
from diglot.audio.endpointing import SpeechChunk
from diglot.diarization.diarizer import create_diarizer
from diglot.lid.gated_segmenter import GatedSegmenter
from diglot.lid.identifier import LanguageIdentifier
from diglot.lid.segmenter import LanguageSegmenter
from diglot.options import Options
from diglot.pipeline.labels import find_overlapping_turns


class ChannelSession:
    """The state of one channel. Chunks must arrive in time order."""

    def __init__(
        self,
        identifier: LanguageIdentifier,
        languages: tuple[str, ...] | None,
        options: Options,
        shared_model: SharedEncoderModel | None,
    ) -> None:
        self._identifier, self._scorer = identifier, options.scorer
        self._segmenter = (
            GatedSegmenter(identifier, languages, shared_model)
            if shared_model
            else LanguageSegmenter(identifier, languages)
        )
        self._speech_intervals: list[Turn] = []  # of each utterance, with its provisional ID
        self._diarizer = None
        if options.speakers:
            self._diarizer = create_diarizer(
                identifier.acoustic_model, options.speakers, options.speaker_model
            )

    @property
    def has_speech(self) -> bool:
        return bool(self._speech_intervals)

    def segment_chunk(self, chunk: SpeechChunk) -> list[Utterance]:
        """Return the utterances of `chunk`, with their emissions and languages."""
        parts = self._diarizer.assign_speakers(chunk) if self._diarizer else [chunk]
        clusters = self._diarizer.get_labels() if self._diarizer else {}
        utterances = []
        for part in parts:
            speaker_id = part.speaker or ""
            # The current cluster keys the segmenter's language history.
            labeled_part = replace(part, speaker=clusters.get(speaker_id))
            for utterance in self._segmenter.segment_chunk(labeled_part):
                start, end = map(utterance.get_frame_time, (0, len(utterance.emissions)))
                self._speech_intervals.append(Turn(start, end, speaker_id))
                utterances.append(self._apply_scorer(utterance))
        return utterances

    def get_turns(self, speaker_count: int | None) -> list[Turn]:
        """Return the turns that overlap an utterance. An utterance with none becomes a turn."""
        if not self._diarizer:
            return []
        self._diarizer.speaker_count = speaker_count
        turns, clusters = self._diarizer.get_turns(), self._diarizer.get_labels()
        overlaps = (
            find_overlapping_turns(turns, each.start, each.end)
            or [replace(each, speaker=clusters[each.speaker])]
            for each in self._speech_intervals
        )
        return list(dict.fromkeys(chain.from_iterable(overlaps)))

    def _apply_scorer(self, utterance: Utterance) -> Utterance:
        if self._scorer == "neural":
            return utterance
        emissions = self._identifier.gmm_svm(utterance.waveform, utterance.emissions)
        return replace(utterance, emissions=emissions)
