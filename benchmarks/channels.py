"""Calls with one speaker per channel: each side's MER by default, and with its channel selected."""

from harness import create_parser, print_header, print_row

import diglot
from diglot.evaluation.rates import compare_rates, pool_rate
from diglot.evaluation.transcripts import collect_ratios, compare_transcripts
from diglot.manifests.read import read_manifest


def compute_mer_ratio(reference, hypothesis):
    return collect_ratios([compare_transcripts(reference, hypothesis)])["mer"][0]


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--model", default="small")
    parser.add_argument("--threads", type=int, default=0)
    args = parser.parse_args()
    model = diglot.load(args.model, threads=args.threads)
    default_ratios, selected_ratios = [], []
    print_header("Recording", "Channel", "Tokens", "Errors by default", "Errors with --channel")
    for clip in read_manifest(args.manifest):
        references = [
            " ".join(turn.text or "" for turn in clip.turns if turn.speaker == speaker)
            for speaker in {turn.speaker for turn in clip.turns}
        ]
        segments = model.transcribe(clip.audio).segments
        for channel in (1, 2):
            selected = model.transcribe(clip.audio, channel=channel).text
            # The manifest does not give each speaker's channel.
            reference = min(references, key=lambda text: compute_mer_ratio(text, selected)[0])
            default = " ".join(each.text for each in segments if each.channel == channel)
            default_ratios.append(compute_mer_ratio(reference, default))
            selected_ratios.append(compute_mer_ratio(reference, selected))
            error_count, token_count = default_ratios[-1]
            print_row(clip.audio.stem, channel, token_count, error_count, selected_ratios[-1][0])
    print_header("MER by default", "MER with --channel", "Difference")
    difference = compare_rates(selected_ratios, default_ratios)
    print_row(pool_rate(default_ratios), pool_rate(selected_ratios), difference)


if __name__ == "__main__":
    main()
