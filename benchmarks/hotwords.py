"""Errors on rare words, with and without a vocabulary that lists them among distractors.

Half of the clips are English, and half have Mandarin. A word is rare if it is not among the most
frequent words of its language in TEXT. One vocabulary holds the rare words of all the clips, and
distractors from TEXT. Insertions count as errors on the other words.
"""

import pickle
import random
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from harness import create_parser, print_header, print_row
from rapidfuzz.distance import Levenshtein

import diglot
from diglot.asr.hotwords.replacement import apply_vocabulary
from diglot.asr.hotwords.vocabulary import compile_vocabulary
from diglot.audio.endpointing import detect_speech_chunks
from diglot.audio.recording import Recording
from diglot.decoding.config import DecodingConfig
from diglot.evaluation.tokens import tokenize_text
from diglot.lid.segmenter import LanguageSegmenter
from diglot.manifests.read import read_manifest
from diglot.pipeline.fallback import decode_with_fallback
from diglot.text.languages import CODE_SWITCH_LANGUAGES, ENGLISH
from diglot.text.mandarin import to_script
from diglot.text.spacing import join_words
from diglot.text.units import get_unit_language, split_words
from diglot.utils.text_files import read_text

COMMON_WORD_COUNT = 10_000  # per language
MIN_WORD_CHARACTERS = {"zh": 2, "en": 4}


def list_words(text):
    return split_words(to_script(text.lower() if text.isupper() else text, "simplified"))


def count_words(paths):
    """Return the count of each lower-case word in `paths`, by language."""
    counts = {language: Counter() for language in CODE_SWITCH_LANGUAGES}
    for path in paths:
        for word in list_words(read_text(path)):
            counts[get_unit_language(word)][word.lower()] += 1
    return counts


def select_clips_and_terms(args):
    """Return the sampled clips, their rare words, and the distractors."""
    counts, generator = count_words(args.text), random.Random(args.seed)
    common = {word for each in counts.values() for word, _ in each.most_common(COMMON_WORD_COUNT)}

    def is_rare(word):
        is_long = len(word) >= MIN_WORD_CHARACTERS[get_unit_language(word)]
        return is_long and word.isalpha() and word.lower() not in common

    clips = [
        clip
        for clip in read_manifest(args.manifest)
        if set(clip.languages) <= set(CODE_SWITCH_LANGUAGES)
        and any(map(is_rare, list_words(clip.text or "")))
    ]
    generator.shuffle(clips)
    window = slice(args.skip // 2, (args.skip + args.clips) // 2)
    english = [clip for clip in clips if clip.languages == (ENGLISH,)]
    clips = english[window] + [clip for clip in clips if clip not in english][window]
    rare_words = sorted({word for clip in clips for word in list_words(clip.text) if is_rare(word)})
    references = " ".join(to_script(clip.text, "simplified").lower() for clip in clips)
    distractors = [
        word
        for each in counts.values()
        for word in generator.sample(
            [word for word in each if is_rare(word) and word not in references],
            args.distractors // len(counts),
        )
    ]
    return clips, rare_words, distractors


def load_utterances(model, clip, cache_directory):
    """Return the utterances of `clip` with their encoder outputs, which are cached."""
    path = cache_directory / f"{clip.audio.stem}.pickle"
    if not path.exists():
        segmenter = LanguageSegmenter(model.identifier, CODE_SWITCH_LANGUAGES)
        utterances = list(segmenter(detect_speech_chunks(Recording(clip.audio))))
        for output in filter(None, (each.encoder_output for each in utterances)):
            output.cross_attention, output.layers = None, output.layers[:0]
        cache_directory.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(utterances))
    return pickle.loads(path.read_bytes())


def decode_utterances(model, utterances, hotwords):
    config = replace(DecodingConfig(), hotwords=hotwords)
    return [
        part
        for utterance in utterances
        for part in decode_with_fallback(
            utterance, lambda each: model.recognizer.decode_utterance(each, config)
        )
    ]


def to_text(decoded, hotwords):
    vocabulary = compile_vocabulary(hotwords)
    hypotheses = (apply_vocabulary(nbest[0], utterance, vocabulary) for utterance, nbest in decoded)
    return join_words(word.text for hypothesis in hypotheses for word in hypothesis.words)


def count_errors(reference, hypothesis, rare_words):
    """Return the errors and tokens in rare words, then the errors and tokens in other words."""
    labeled = [
        (token, word in rare_words)
        for word in list_words(reference)
        for token in tokenize_text(word)
    ]
    edits = Levenshtein.editops([token for token, _ in labeled], tokenize_text(hypothesis))
    rare_errors = sum(edit.tag != "insert" and labeled[edit.src_pos][1] for edit in edits)
    rare_count = sum(is_rare for _, is_rare in labeled)
    return rare_errors, rare_count, len(edits) - rare_errors, len(labeled) - rare_count


def format_changes(baseline, counts):
    """Return the relative fall in rare errors and the rise in other MER, with paired intervals."""
    indices = np.random.default_rng(0).integers(len(counts), size=(2000, len(counts)))
    indices[0] = np.arange(len(counts))
    before, after = (np.array(each)[indices].sum(axis=1).T for each in (baseline, counts))
    changes = 100 * (1 - after[0] / before[0]), 100 * (after[2] - before[2]) / before[3]
    return [
        "{:.1f} ({:.1f} to {:.1f})".format(x[0], *np.percentile(x, [2.5, 97.5])) for x in changes
    ]


def build_parser():
    parser = create_parser(__doc__)
    parser.add_argument("text", type=Path, nargs="+", help="text files in both languages")
    parser.add_argument("--clips", type=int, default=100)
    parser.add_argument("--skip", type=int, default=0, help="clips to skip, for a disjoint sample")
    parser.add_argument("--distractors", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--model", default="small")
    parser.add_argument("--threads", type=int, default=0)
    parser.add_argument("--verbose", action="store_true", help="print each hypothesis")
    return parser


def main():
    args = build_parser().parse_args()
    clips, rare_words, distractors = select_clips_and_terms(args)
    hotwords = (*rare_words, *distractors)
    model = diglot.load(args.model, threads=args.threads)
    model.prepare()
    counts, cpu_seconds = {}, Counter()
    for clip in clips:
        for search_hotwords in ((), hotwords):
            utterances = load_utterances(
                model, clip, args.work / "hotwords" / Path(args.model).name
            )
            start = time.process_time()
            decoded = decode_utterances(model, utterances, search_hotwords)
            name = "Biasing and replacement" if search_hotwords else "No vocabulary"
            texts = {name: to_text(decoded, search_hotwords)}
            cpu_seconds[name] += time.process_time() - start
            if not search_hotwords:
                texts["Replacement alone"] = to_text(decoded, hotwords)
            for name, text in texts.items():
                counts.setdefault(name, []).append(count_errors(clip.text, text, rare_words))
                if args.verbose:
                    print(clip.audio.stem, name, counts[name][-1], text, sep="\t", flush=True)

    print(f"{len(clips)} clips, {len(rare_words)} rare words, {len(distractors)} distractors")
    print_header(
        "Setting", "Rare errors", "Other errors", "Rare errors gone, %", "Other MER change", "CPU s"
    )
    for name, rows in counts.items():
        totals = np.sum(rows, axis=0)
        changes = format_changes(counts["No vocabulary"], rows)
        errors = (f"{totals[index]} of {totals[index + 1]}" for index in (0, 2))
        print_row(name, *errors, *changes, round(cpu_seconds[name]) or "")


if __name__ == "__main__":
    main()
