"""The utterances that the default model decodes, for benchmarks that vary the search."""

from functools import cache

from diglot.acoustic.shared_model import SharedEncoderModel
from diglot.audio.endpointing import detect_speech_chunks
from diglot.audio.recording import Recording
from diglot.lid.gated_segmenter import GatedSegmenter
from diglot.text.languages import CODE_SWITCH_LANGUAGES
from diglot.whisper.checkpoint import Checkpoint


@cache
def load_acoustic_model():
    return SharedEncoderModel.from_turbo(Checkpoint("turbo"))


def read_utterances(model, clip):
    segmenter = GatedSegmenter(model.identifier, CODE_SWITCH_LANGUAGES, load_acoustic_model())
    return list(segmenter(detect_speech_chunks(Recording(clip.get_audio()))))
