"""Switch times and language timelines, on concatenated clips with exact boundaries."""

import math
import random
from dataclasses import replace
from itertools import cycle, islice

import numpy as np
from harness import create_parser, print_header, print_row
from rapidfuzz.distance import Levenshtein

import diglot
from diglot.acoustic.emissions import SILENCE_INDEX
from diglot.audio.endpointing import read_speech
from diglot.audio.recording import read_waveform
from diglot.evaluation.rates import pool_rate
from diglot.evaluation.transcripts import TIME_TOLERANCE, compare_transcripts, summarize_comparisons
from diglot.manifests.read import read_manifest
from diglot.text.mandarin import to_script
from diglot.training.data.utterances import MAX_CLIP_SECONDS, LabeledUtterance
from diglot.utils.time_units import (
    FRAME_RATE,
    SAMPLE_RATE,
    SAMPLES_PER_FRAME,
    to_frames,
    to_samples,
)

PAIR_COUNT = 40
SEQUENCE_COUNT = 8
OTHER_PAIR_COUNT = 15
LANGUAGES = ("zh", "en", "yue", "ja", "ko", "es", "de")
LONG_SECONDS = 1800


def read_trimmed_clip(clip):
    """Return a clip with no silence at either end."""
    whole = LabeledUtterance.read(replace(clip, languages=("zh",), text=None))
    speech = np.flatnonzero(whole.labels != SILENCE_INDEX)
    return whole.cut(speech[0], speech[-1] + 1, ()) if len(speech) else whole


def count_frame_errors(spans, parts):
    """Return (speech frames with another label or none, speech frames) over (language, speech)."""
    reference = np.concatenate(
        [np.where(part.labels != SILENCE_INDEX, code, "") for code, part in parts]
    )
    labels = np.full(len(reference), "", object)
    for span in spans:
        labels[to_frames(span.start) : to_frames(span.end)] = span.language
    return ((labels != reference) & (reference != "")).sum(), (reference != "").sum()


def concatenate_parts(parts):
    return np.concatenate([part.samples for _, part in parts]), SAMPLE_RATE


def measure_joined_sentences(model, by_language, rng, scale):
    detections, extra_switch_count, counts, frame_errors = [], 0, [], {"neural": [], "gmm-svm": []}
    pair_count = math.ceil(scale * PAIR_COUNT)
    for _ in range(pair_count):
        clips = [rng.choice(by_language[code]) for code in rng.sample(LANGUAGES[:2], 2)]
        parts = [(clip.languages[0], read_trimmed_clip(clip)) for clip in clips]
        result = model.transcribe(concatenate_parts(parts))
        join, to = len(parts[0][1].labels) / FRAME_RATE, parts[1][0]
        is_found = any(s.to == to and abs(s.time - join) <= TIME_TOLERANCE for s in result.switches)
        detections.append((is_found, 1))
        extra_switch_count += max(len(result.switches) - 1, 0)
        counts.append(compare_transcripts(" ".join(clip.text for clip in clips), result))
        for scorer, rows in frame_errors.items():
            spans = model.segment(concatenate_parts(parts), scorer=scorer).spans
            rows.append(count_frame_errors(spans, parts))
    print_row(f"Boundaries detected within 0.25 s, of {pair_count}", pool_rate(detections))
    print_row(f"Extra switches, in {pair_count} files", extra_switch_count)
    print_row("MER of joined sentences", summarize_comparisons(counts)["mer"])
    for scorer, rows in frame_errors.items():
        print_row(f"Frame error in joined sentences, {scorer}", pool_rate(rows))


def measure_language_sequences(model, by_language, rng, scale):
    rows = []
    for _ in range(math.ceil(scale * SEQUENCE_COUNT)):
        parts = []
        for code in rng.sample(LANGUAGES, len(LANGUAGES)):
            pieces, length = [], to_frames(rng.uniform(5, 10))
            while sum(len(piece.labels) for piece in pieces) < length:
                pause = LabeledUtterance.silence(to_frames(rng.uniform(0.1, 0.6)))
                pieces += [read_trimmed_clip(rng.choice(by_language[code])), pause]
            parts.append((code, LabeledUtterance.join(pieces).cut(0, to_frames(10), ())))
        rows.append(count_frame_errors(model.segment(concatenate_parts(parts)).spans, parts))
    print_row(f"Frame error in {len(rows)} sequences of seven languages", pool_rate(rows))


def measure_other_languages(model, by_language, rng, scale):
    """Two sentences of one language in a row, of which Whisper may drop or repeat one."""
    rows = []
    for code in islice(cycle(LANGUAGES[2:]), math.ceil(scale * OTHER_PAIR_COUNT)):
        clips = rng.sample([clip for clip in by_language[code] if clip.text], 2)
        parts = [(code, read_trimmed_clip(clip)) for clip in clips]
        hypothesis = normalize_text(model.transcribe(concatenate_parts(parts)).text)
        reference = normalize_text("".join(clip.text for clip in clips))
        rows.append((Levenshtein.distance(reference, hypothesis), len(reference)))
    print_row(f"Character error in {len(rows)} pairs of sentences", pool_rate(rows))


def normalize_text(text):
    return "".join(filter(str.isalnum, to_script(text.lower(), "simplified")))


def measure_long_recording(model, by_language, rng, scale):
    clips, pieces, candidates = [], [], by_language["zh"] + by_language["en"]
    for clip in rng.sample(candidates, len(candidates)):
        if sum(map(len, pieces)) < scale * LONG_SECONDS * SAMPLE_RATE:
            speech = read_speech(clip.audio)
            clips.append(clip)
            pieces.append(speech[: len(speech) // SAMPLES_PER_FRAME * SAMPLES_PER_FRAME])
    separate = [model.transcribe((piece, SAMPLE_RATE)) for piece in pieces]
    whole = model.transcribe((np.concatenate(pieces), SAMPLE_RATE))
    text = " ".join(clip.text for clip in clips)
    for name, output in {
        "one by one": " ".join(each.text for each in separate),
        "joined": whole,
    }.items():
        print_row(
            f"MER of {len(clips)} clips, {name}",
            summarize_comparisons([compare_transcripts(text, output)])["mer"].value,
        )
    offset = sum(map(len, pieces[:-1])) / SAMPLE_RATE
    drift = whole.words[-1].end - separate[-1].words[-1].end - offset
    print_row(f"Drift after {whole.duration:.0f} s (s)", f"{drift:.3f}")


def main() -> None:
    functions = (
        measure_joined_sentences,
        measure_language_sequences,
        measure_other_languages,
        measure_long_recording,
    )
    tests = {each.__name__.removeprefix("measure_"): each for each in functions}
    parser = create_parser(__doc__)
    parser.add_argument("--tests", nargs="+", choices=tests, default=list(tests))
    parser.add_argument("--model", default="small")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the amount of audio")
    args = parser.parse_args()
    clips = [
        c
        for c in read_manifest(args.manifest)
        if set(c.languages) <= set(LANGUAGES)
        and len(read_waveform(c.audio)) <= to_samples(MAX_CLIP_SECONDS)
    ]
    by_language = {
        code: [
            clip
            for clip in clips
            if clip.languages == (code,) and (clip.text or code not in LANGUAGES[:2])
        ]
        for code in LANGUAGES
    }
    model = diglot.load(args.model)
    print_header("Measure", "Result")
    for name in args.tests:
        tests[name](model, by_language, random.Random(0), args.scale)


if __name__ == "__main__":
    main()
