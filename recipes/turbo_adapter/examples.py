"""Training examples: recorded sentences, excerpts of them, and sentences spliced from words."""

from collections import defaultdict

import numpy as np
from augmentation import Augmenter
from pieces import Piece, add_pauses, cut_piece, draw_filler
from sentences import SUBSTITUTES, SentenceSampler, choose, is_mandarin

from diglot.audio.features import compute_log_mel
from diglot.utils.time_units import SAMPLES_PER_FRAME

MANDARIN, ENGLISH, SILENCE, OTHER_LANGUAGE = range(4)
MAX_NGRAM_UNITS, MAX_CANDIDATES = 4, 16
MAX_FRAMES = 1100
LENGTHENING_RATE, REDUCTION_RATE = 0.04, 0.08  # per unit
NOISE_GATE_RATE = 0.1
FADE = np.linspace(0, 1, 96, dtype=np.float32)


class ExampleSampler:
    def __init__(self, corpus, band_count):
        self._augment, self._band_count = Augmenter(corpus), band_count
        self._clips = [clip for clip in corpus["train"] if "intervals" in clip]
        self._conversation = [clip for clip in self._clips if clip["corpus"] == "ASCEND"]
        self._others = [c for c in corpus["train"] if c["language"] not in ("zh", "en", "zh+en")]
        self._index, vocabulary = defaultdict(list), {}
        for clip in self._clips:
            keys = [unit[1] for unit in clip["units"]]
            for first, unit in enumerate(clip["units"]):
                for last in range(first + 1, min(first + MAX_NGRAM_UNITS, len(keys)) + 1):
                    self._index[tuple(keys[first:last])].append((clip, first))
                if len(unit[0]) > 3 and first:
                    vocabulary[unit[1]] = (*unit[:3], "")
        self._sentences = SentenceSampler(corpus["texts"], list(vocabulary.values()))

    def draw_example(self, random):
        choice, kind = random.random(), "recorded"
        if choice < 0.04:
            kind, pieces = "noise", []
        elif choice < 0.12:
            kind, clip = "other", choose(self._others, random)
            start = random.integers(len(clip["is_speech"]) // 3)
            pieces = [
                Piece(clip, start, min(start + random.integers(80, 600), len(clip["is_speech"])))
            ]
        elif choice < 0.135:
            pieces = self._draw_recorded(self._conversation, random)
        elif choice < 0.24:
            kind, pieces = "word", self._draw_word(random)
        elif choice < 0.62:
            pieces = self._draw_recorded(self._clips, random)
        else:
            kind, pieces = "spliced", self._splice_sentence(random)
        # Long utterances hold several sentences, of either kind.
        continuation = 0.75 if random.random() < 0.12 else 0.2
        spliced_fraction = random.uniform(-0.3, 0.9)
        while kind in ("recorded", "spliced") and random.random() < continuation:
            is_spliced = random.random() < spliced_fraction
            kind = "spliced" if is_spliced else kind
            more = self._splice_sentence(random) if is_spliced else None
            pieces += more or self._draw_recorded(self._clips, random)
        while sum(piece.end - piece.start for piece in pieces) > MAX_FRAMES and len(pieces) > 1:
            pieces.pop()
        kind = kind if kind == "other" or any(piece.units for piece in pieces) else "noise"
        return self._render(pieces, kind, random)

    def _draw_recorded(self, clips, random):
        """Return a sentence or an excerpt, at times with a repetition or an English word."""
        clip, choice = choose(clips, random), random.random()
        first, last = 0, len(clip["units"])
        if choice < 0.5:
            first = int(random.integers(last))
            last = min(first + (1 if choice < 0.08 else int(random.integers(2, 14))), last)
        pieces = [cut_piece(clip, first, clip["units"][first:last])]
        if last - first > 2 and random.random() < 0.4:
            cut = int(random.integers(first + 1, last))
            restart = max(cut - int(random.integers(1, 4)), first)
            inserted = self._splice_sentence(random)[:2] if random.random() < 0.5 else []
            inserted = draw_filler(clip, random) if random.random() < 0.3 else inserted
            restart = cut if inserted else restart
            pieces = [
                cut_piece(clip, first, clip["units"][first:cut]),
                *inserted,
                cut_piece(clip, restart, clip["units"][restart:last]),
            ]
        if random.random() < 0.25:
            index = random.integers(len(pieces) + 1)
            pieces[index:index] = draw_filler(clip, random)
        return add_pauses(pieces, random)

    def _draw_word(self, random):
        """Return one English word, or one or two syllables of Mandarin."""
        clip = choose(self._clips, random)
        durations = np.diff(clip["intervals"])[:, 0] ** 2.0  # favors content words
        first = int(random.choice(len(durations), p=durations / durations.sum()))
        count = int(random.integers(1, 3)) if is_mandarin(clip["units"][first]) else 1
        return add_pauses([cut_piece(clip, first, clip["units"][first : first + count])], random)

    def _splice_sentence(self, random):
        """Cover a sentence with the longest recorded n-grams, from similar voices."""
        units, pieces = self._sentences.draw_sentence(random), []
        spectrum = choose(self._clips, random)["spectrum"]
        while units:
            count, candidates = self._find_recordings(units, random)
            if candidates:
                sample = [choose(candidates, random) for _ in range(MAX_CANDIDATES)]
                distances = np.abs([clip["spectrum"] for clip, _ in sample] - spectrum).sum(axis=1)
                clip, first = sample[distances.argmin()]
                pieces += [cut_piece(clip, first, units[:count])] * (1 + (random.random() < 0.025))
                spectrum = (spectrum + clip["spectrum"]) / 2
            units = units[count:]
        return add_pauses(pieces, random) if pieces else []

    def _find_recordings(self, units, random):
        """Return how many of `units` match, and each match's clip and first unit."""
        for count in range(min(MAX_NGRAM_UNITS, len(units)), 0, -1):
            candidates = self._index.get(tuple(unit[1] for unit in units[:count]), ())
            if len(candidates) > 20 * (units[0][0].lower() in SUBSTITUTES):
                return count, candidates
        keys = SUBSTITUTES.get(units[0][0].lower(), "").split()
        if not keys and is_mandarin(units[0]):
            keys = [f"{units[0][1][:-1]}{tone}" for tone in "12345"]
        return 1, [each for key in keys for each in self._index.get((key,), ())]

    def _render(self, pieces, kind, random):
        """Return the features and the targets of the concatenated `pieces`."""
        frame_count = sum(piece.end - piece.start for piece in pieces) or random.integers(30, 300)
        frame_count = max(frame_count, 15)
        waveform = np.zeros(frame_count * SAMPLES_PER_FRAME + len(FADE), np.float32)
        labels, rates = np.full(frame_count, SILENCE), np.ones(frame_count)
        units, phones, spikes, offset = [], [], [], 0
        jitter = random.uniform(0, 0.25)
        for clip, start, end, first_unit, written, first_phone, rate in pieces:
            excerpt = clip["waveform"][
                start * SAMPLES_PER_FRAME : end * SAMPLES_PER_FRAME + len(FADE)
            ]
            excerpt = excerpt * np.float32(10 ** random.normal(0, jitter / 2))
            excerpt[: len(FADE)] *= FADE
            excerpt[-len(FADE) :] *= FADE[::-1]
            waveform[offset * SAMPLES_PER_FRAME :][: len(excerpt)] += excerpt
            if kind == "other":
                labels[: end - start][clip["is_speech"][start:end]] = OTHER_LANGUAGE
            for index, unit in enumerate(written, first_unit):
                first, last = np.clip(clip["intervals"][index], start, end) - start + offset
                labels[first:last] = MANDARIN if is_mandarin(unit) else ENGLISH
                is_filler = unit[0].lower() in SUBSTITUTES and kind == "spliced"
                rates[first:last] = rate * np.exp(random.normal(-0.4 * is_filler, jitter))
                phones += clip["units"][index][2][first_phone:]
                spikes += (clip["spikes"][index][first_phone:] - start + offset).tolist()
                if (choice := random.random()) < LENGTHENING_RATE:
                    rates[spikes[-1] + 1 : last] /= random.uniform(1.5, 4)
                elif choice > 1 - REDUCTION_RATE:
                    rates[first:last] *= random.uniform(1.2, 1.8)
            units, offset = [*units, *written], offset + end - start
        if kind == "noise":
            waveform = self._augment.draw_noise(len(waveform), random)
        mel = compute_log_mel(self._augment(waveform, random), self._band_count)
        # Tempo changes resample the features, unevenly, as fast speech shortens some words more.
        rates *= np.exp(random.uniform(-0.1, 0.45)) * 2 * frame_count / mel.shape[1]
        times = np.r_[0, np.cumsum(1 / rates)]  # the output frame of each source frame
        times *= min(MAX_FRAMES / times[-1], 1)
        output_count = max(int(times[-1]), 4)
        sources = np.interp(np.arange(2 * output_count) / 2, times, np.arange(frame_count + 1))
        steps = (sources * mel.shape[1] / frame_count).astype(int).clip(max=mel.shape[1] - 1)
        frames = sources[1::2].astype(int).clip(max=frame_count - 1)
        mel = mel[:, steps]
        if kind != "noise" and random.random() < NOISE_GATE_RATE:
            mel[:, (labels[frames] == SILENCE).repeat(2)] = mel.max() - 2  # digital silence
        return {
            "kind": kind,
            "mel": mel,
            "units": units,
            "labels": labels[frames],
            "phones": phones,
            "spikes": np.rint(times[spikes]).astype(int).clip(max=output_count - 1),
        }
