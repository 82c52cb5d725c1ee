"""Zhang's tables II and III, and ablations of the search. Each clip is encoded once."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from boundaries import Biphones, GmmLsi
from harness import create_parser, print_header, print_row
from utterances import read_utterances

import diglot
from diglot.decoding.config import DecodingConfig, FusionWeights, Prompts
from diglot.evaluation.rates import compare_rates
from diglot.evaluation.transcripts import collect_ratios, compare_transcripts, summarize_comparisons
from diglot.manifests.read import read_manifest
from diglot.options import Options
from diglot.pipeline.recognition import recognize_utterance
from diglot.text.languages import CODE_SWITCH_LANGUAGES
from diglot.text.spacing import join_words
from diglot.training.data.utterances import is_transcribed

RATES = {"mer": "MER", "accuracy": "Accuracy", "switch_f1": "Switch F1"}
HARD_DECISION_OMEGA = 0.6  # high enough for a detector's boundaries to constrain the search
MAX_GMM_CLIPS = 200


@dataclass(frozen=True)
class Setting:
    config: DecodingConfig = field(default_factory=DecodingConfig)
    frame_scorer: Callable | None = None


def build_setting(frame_scorer=None, **weights):
    return Setting(DecodingConfig(weights=FusionWeights(**weights)), frame_scorer)


def build_settings(identifier, train_manifest):
    clips = [
        c for c in read_manifest(train_manifest) if is_transcribed(c) and len(c.languages) == 1
    ]
    english_words = identifier.acoustic_model.bundle.load_ngram_model("en").words
    detectors = {
        "Bi-phones, knowledge-based": Biphones.from_knowledge(english_words),
        "Bi-phones, data-driven": Biphones.from_data(clips),
        "GMM with LSI": GmmLsi(clips[:: len(clips) // MAX_GMM_CLIPS + 1]),
    }
    return {
        "Default": Setting(),
        **{f"ω = {omega}": build_setting(language=omega) for omega in (0, 0.05, 0.2, 0.25)},
        **{
            name: build_setting(detector, language=HARD_DECISION_OMEGA)
            for name, detector in detectors.items()
        },
        "GMM-SVM scorer": Setting(frame_scorer=identifier.gmm_svm),
        "No fusion": build_setting(acoustic=1e-3, phone_bonus=0, ngram=0, punctuation_bonus=0),
        "No n-grams": build_setting(ngram=0, ngram_threshold=-1e9),
        "No prompt": Setting(DecodingConfig(prompts=Prompts("", "", ""))),
        "One beam": Setting(DecodingConfig(beam_size=1)),
        "Eight beams": Setting(DecodingConfig(beam_size=8)),
    }


def decode_text(utterances, recognizer, setting):
    words = []
    for utterance in utterances:
        if scorer := setting.frame_scorer:
            emissions = scorer(utterance.waveform, utterance.emissions)
            utterance = replace(utterance, emissions=emissions)
        for result in recognize_utterance(utterance, recognizer, setting.config, Options()):
            words += [word.text for word in result.words]
    return join_words(words)


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("train", type=Path, help="the manifest that the detectors are trained on")
    parser.add_argument("--settings", nargs="+", help="prefixes of the names to run; default: all")
    args = parser.parse_args()
    model = diglot.load()
    settings = build_settings(model.identifier, args.train)
    prefixes = ("Default", *(args.settings or [""]))
    settings = {name: each for name, each in settings.items() if name.startswith(prefixes)}
    clips = [c for c in read_manifest(args.manifest) if c.languages == CODE_SWITCH_LANGUAGES]
    comparisons = {name: [] for name in settings}
    for clip in clips:
        utterances = read_utterances(model, clip)
        for name, setting in settings.items():
            text = decode_text(utterances, model.recognizer, setting)
            comparisons[name].append(compare_transcripts(clip.text, text))
    print(f"{len(clips)} clips")
    print_header("Setting", *RATES.values(), "MER less the default's")
    baseline = collect_ratios(comparisons["Default"])["mer"]
    for name, each in comparisons.items():
        rates = summarize_comparisons(each)
        difference = compare_rates(baseline, collect_ratios(each)["mer"])
        print_row(name, *(f"{rates[rate].value:.1f}" for rate in RATES), difference)


if __name__ == "__main__":
    main()
