"""Recognition of one recording's utterances, and the transcript that they accumulate into."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from diglot.acoustic.utterance import Utterance
from diglot.annotation.results import Alternatives, Segment, Transcript, Word
from diglot.annotation.transcript import to_segments, to_transcript
from diglot.asr.hotwords.vocabulary import compile_vocabulary
from diglot.asr.recognizer import Recognizer
from diglot.audio.endpointing import SpeechChunk
from diglot.options import Options
from diglot.pipeline.recognition import (
    RecognitionResult,
    build_decoding_config,
    recognize_utterance,
)
from diglot.pipeline.session import RecordingSession
from diglot.text.languages import to_name


class Transcriber:
    """Files and live audio share it. Only `recognize_utterance` is thread-safe."""

    def __init__(self, session: RecordingSession, recognizer: Recognizer) -> None:
        self.session, self._recognizer, self._options = session, recognizer, session.options
        recognizer.validate_options(session.options)
        self._vocabulary = compile_vocabulary(tuple(session.options.vocabulary))
        self._config = build_decoding_config(session.options, session.code_switch_languages)
        self._segments: list[Segment] = []
        self._alternatives: list[Alternatives] = []

    def recognize_utterance(self, utterance: Utterance) -> list[RecognitionResult]:
        return recognize_utterance(utterance, self._recognizer, self._config, self._options)

    def recognize_partial(self, chunk: SpeechChunk) -> list[Word]:
        """Decode an incomplete chunk greedily, without adding it to the transcript.

        It is assumed to be in the previous utterance's language, since LID needs more speech.
        """
        session, scorer = self.session, self._options.scorer
        channel = session.create_channel_session(session.last_languages, Options(scorer=scorer))
        config = replace(self._config, beam_size=1, use_fallback=False)
        options = replace(self._options, alternatives=0, phones=False)
        return [
            word
            for utterance in channel.segment_chunk(chunk)
            for result in recognize_utterance(utterance, self._recognizer, config, options)
            for word in result.words
        ]

    def add_results(self, results: Iterable[RecognitionResult]) -> list[Segment]:
        """Add `results` to the transcript, and return their segments, with provisional labels."""
        segments: list[Segment] = []
        for result in results:
            segments += to_segments(result.words)
            self._alternatives += [result.alternatives] if result.alternatives else []
        self._segments += segments
        return segments

    def build_transcript(
        self, audio: str | None, duration: float, warnings: Sequence[str]
    ) -> Transcript:
        segments = list(self.session.get_labels().label_segments(self._segments))
        transcript = to_transcript(segments, audio, duration, warnings)
        return replace(
            self.session.add_metadata(transcript),
            warnings=(
                *warnings,
                *self._describe_unsupported_languages(transcript),
                *self._vocabulary.describe_missing_terms(transcript.text),
            ),
            alternatives=tuple(sorted(self._alternatives, key=lambda nbest: nbest.start)),
        )

    def _describe_unsupported_languages(self, transcript: Transcript) -> list[str]:
        codes = dict.fromkeys(word.language for word in transcript.words)
        names = ", ".join(
            f"{to_name(code)} ({code})" for code in codes if not self._recognizer.is_writable(code)
        )
        outcome = "a guess" if self._options.guess else "a placeholder; the guess option decodes it"
        return [f"the recognizer does not support {names}: its text is {outcome}"] if names else []
