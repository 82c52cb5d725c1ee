"""Accuracy of diglot on its defaults, beside faster-whisper's best setting on the same checkpoint.

The peer's hypotheses are cached in --work, since it encodes 30 s for every clip.
"""

import json
from collections import defaultdict
from dataclasses import replace

import peer
from harness import DIGLOT, create_parser, print_header, print_row, run_process

from diglot.evaluation.rates import compare_rates
from diglot.evaluation.transcripts import collect_ratios, compare_transcripts, summarize_comparisons
from diglot.manifests.read import read_manifest
from diglot.text.languages import to_codes


def get_reference(clip):
    """Return the text of `clip`, or that of its turns in order of their start times."""
    turns = sorted(clip.turns, key=lambda turn: turn.start)
    return clip.text or " ".join(turn.text for turn in turns if turn.text)


def get_peer_hypotheses(paths, model, language, work_directory):
    cache_path = work_directory / f"peer-{model}-{language}.json"
    cache = json.loads(cache_path.read_bytes()) if cache_path.exists() else {}
    if missing := [path for path in paths if path not in cache]:
        rows = run_process(peer.build_command(model, language, work_directory), missing).rows
        cache |= {row["audio"]: row["text"] for row in rows}
        cache_path.write_text(json.dumps(cache))
    return [cache[path] for path in paths]


def print_comparison(name, triples):
    """Print the rates of (reference, diglot's hypothesis, the peer's hypothesis) `triples`."""
    sides = [[compare_transcripts(each[0], each[side]) for each in triples] for side in (1, 2)]
    rates = list(map(summarize_comparisons, sides))
    difference = compare_rates(*(collect_ratios(side)["mer"] for side in reversed(sides)))
    pairs = [
        " / ".join(f"{each[rate].value:.1f}" if rate in each else "" for each in rates)
        for rate in ("mer", "switch_f1", "english_kept")
    ]
    empty_counts = " / ".join(str(sum(not each[i].strip() for each in triples)) for i in (1, 2))
    size = f"{len(triples)} ({rates[0]['mer'].count})"
    print_row(name, size, pairs[0], difference, *pairs[1:], empty_counts)


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--language", choices=["zh+en", "zh", "en"], default="zh+en")
    parser.add_argument("--clips", type=int, default=1000, help="the maximum, evenly spaced")
    parser.add_argument("--model", choices=peer.CHECKPOINTS, default="turbo")
    args = parser.parse_args()
    clips = [replace(clip, text=get_reference(clip)) for clip in read_manifest(args.manifest)]
    clips = [clip for clip in clips if clip.text and clip.languages == to_codes(args.language)]
    clips = clips[:: -(-len(clips) // args.clips)]
    paths = [str(clip.audio) for clip in clips]
    rows = run_process([*DIGLOT, "transcribe", "-m", args.model, "-f", "json"], paths).rows
    (args.work / f"diglot-{args.model}-{args.language}.json").write_text(json.dumps(rows))
    peer_hypotheses = get_peer_hypotheses(paths, args.model, args.language, args.work)
    groups = defaultdict(list)
    for clip, row, peer_hypothesis in zip(clips, rows, peer_hypotheses, strict=True):
        for name in ("All", clip.corpus):
            groups[name].append((clip.text, row["text"], peer_hypothesis))
    print("\nEach pair is diglot / faster-whisper.")
    print_header(
        "Corpus", "Clips (tokens)", "MER", "Difference", "Switch F1", "English kept", "Empty"
    )
    for name, triples in groups.items():
        print_comparison(name, triples)


if __name__ == "__main__":
    main()
