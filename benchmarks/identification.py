"""Lim's experiment on ten languages, the open-set test, and false alarms on code-switching.

Windows are cut from each language's concatenated speech. Figures are written to --plots.
"""

from collections import defaultdict
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from harness import create_parser, print_header, print_row

import diglot
from diglot.audio.endpointing import read_speech
from diglot.evaluation.languages import (
    Summary,
    Trial,
    cut_windows,
    sort_clips_by_speaker,
    to_three_way,
)
from diglot.evaluation.plots import save_plots
from diglot.evaluation.rates import pool_rate
from diglot.manifests.read import read_manifest
from diglot.text.languages import CODE_SWITCH_LANGUAGES, DIALECTS, MAIN_LANGUAGES, UNKNOWN_LANGUAGE
from diglot.training.data.augmentation import simulate_telephone
from diglot.utils.time_units import SAMPLE_RATE

WINDOW_COUNTS = {2: 25, 5: 16, 15: 6}  # per language, by duration in seconds
OPEN_SET_SECONDS, OPEN_SET_WINDOW_COUNT = 10, 8
HIGH_PROBABILITY = 0.9


class Benchmark:
    def __init__(self, manifest: Path, scale: float) -> None:
        self.model, self._scale = diglot.load("small"), scale
        # Each window is classified by several methods, and encoded once.
        acoustic_model = self.model.identifier.acoustic_model
        encode_waveform = acoustic_model.encode_waveform
        encode_bytes = lru_cache(4)(lambda data: encode_waveform(np.frombuffer(data, np.float32)))
        acoustic_model.encode_waveform = lambda waveform: encode_bytes(waveform.tobytes())
        clips = [clip for clip in read_manifest(manifest) if len(clip.languages) == 1]
        self._speech = [(c, read_speech(c.get_audio())) for c in sort_clips_by_speaker(clips)]

    def sample_windows(self, seconds, count, predicate):
        """Yield (language, waveform) for evenly spaced windows of the clips that match."""
        by_language = defaultdict(list)
        speech = (pair for pair in self._speech if predicate(pair[0]))
        for clip, waveform in cut_windows(speech, seconds):
            by_language[clip.languages[0]].append(waveform)
        for code, windows in by_language.items():
            indices = np.linspace(0, len(windows) - 1, round(self._scale * count)).astype(int)
            yield from ((code, windows[index]) for index in np.unique(indices))

    def run_trial(self, code, waveform, method="default"):
        result = self.model.identify((waveform, SAMPLE_RATE), method=method)
        in_set = code if code in self.model.identifier.languages else UNKNOWN_LANGUAGE
        expected = to_three_way(code) if method == "lvcsr" else in_set
        seconds = len(waveform) / SAMPLE_RATE
        return Trial(
            seconds, (code,), (expected,), result.language, result.probability, result.scores
        )


def is_sichuanese(clip):
    return "Sichuanese" in (clip.corpus or "")


def is_main_language(clip):
    return clip.languages[0] in MAIN_LANGUAGES and not is_sichuanese(clip)


def measure_main_languages(benchmark, plot_directory):
    systems = defaultdict(list)
    print_header("Seconds", "Windows", "Ten-way", "Three-way", "Three-way, lvcsr", "Confusions")
    for seconds, count in WINDOW_COUNTS.items():
        trials = {"default": [], "lvcsr": []}
        for window in benchmark.sample_windows(seconds, count, is_main_language):
            for method, method_trials in trials.items():
                method_trials.append(benchmark.run_trial(*window, method))
                systems[method].append(method_trials[-1])
        default, lvcsr = map(Summary.of, trials.values())
        rates = default.accuracy, default.three_way, lvcsr.three_way
        print_row(seconds, len(trials["default"]), *rates, default.confusions)
    save_plots(systems, plot_directory)


def measure_conditions(benchmark):
    print_header("Condition", "Windows", "Accuracy")

    def report(name, windows):
        if trials := [benchmark.run_trial(*window) for window in windows]:
            print_row(name, len(trials), Summary.of(trials).accuracy)

    for seconds, count in WINDOW_COUNTS.items():
        report(f"Sichuanese, {seconds} s", benchmark.sample_windows(seconds, count, is_sichuanese))
    others = benchmark.sample_windows(5, 3, lambda clip: clip.languages[0] not in MAIN_LANGUAGES)
    report("Other languages, 5 s", others)
    windows = benchmark.sample_windows(5, WINDOW_COUNTS[5], is_main_language)
    report("Telephone, 5 s", ((code, simulate_telephone(each)) for code, each in windows))


def measure_open_set(benchmark):
    print_header("Out of set", "Windows", "und", f"Wrong above {HIGH_PROBABILITY}")
    identifier = benchmark.model.identifier
    classifier, enrolled = identifier.classifier, identifier.languages

    def report(name, predicate):
        windows = benchmark.sample_windows(OPEN_SET_SECONDS, OPEN_SET_WINDOW_COUNT, predicate)
        trials = [benchmark.run_trial(*window) for window in windows]
        rejections = [(trial.is_correct, 1) for trial in trials]
        errors = [(not t.is_correct and t.probability > HIGH_PROBABILITY, 1) for t in trials]
        print_row(name, len(trials), pool_rate(rejections), pool_rate(errors))

    report("Never enrolled", lambda clip: clip.languages[0] not in enrolled)
    for code in DIALECTS:
        prototypes = classifier.prototypes.remove_language(code)
        identifier.classifier = replace(classifier, prototypes=prototypes)
        report(f"Prototype removed: {code}", lambda clip, code=code: clip.languages == (code,))
    identifier.classifier = classifier


def measure_false_alarms(model, manifest):
    """Count the Mandarin-English clips of `manifest` that are given any other language."""
    print_header("Command", "Clips with another language")
    clips = read_manifest(manifest)
    predictions = {
        "identify": [{model.identify(clip.get_audio()).language} for clip in clips],
        "segment": [{s.language for s in model.segment(clip.get_audio()).spans} for clip in clips],
    }
    for name, codes in predictions.items():
        print_row(name, pool_rate([(bool(c - {*CODE_SWITCH_LANGUAGES}), 1) for c in codes]))


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--plots", type=Path, default=Path("docs/figures"))
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the window counts")
    parser.add_argument("--conversation", type=Path, help="a manifest of Mandarin-English clips")
    args = parser.parse_args()
    benchmark = Benchmark(args.manifest, args.scale)
    measure_main_languages(benchmark, args.plots)
    measure_conditions(benchmark)
    measure_open_set(benchmark)
    if args.conversation:
        measure_false_alarms(benchmark.model, args.conversation)


if __name__ == "__main__":
    main()
