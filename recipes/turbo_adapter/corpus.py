"""Clips and text as units with pronunciations, and the clips' alignment by the packaged heads.

A unit is (text, pronunciation key, (phone, tone) pairs, the punctuation after it), for a Han
character or an English word.
"""

import pickle
import random
import re
from collections import Counter, defaultdict
from functools import cache

import numpy as np
from pypinyin import Style, lazy_pinyin

from diglot.acoustic.bundle import ModelBundle
from diglot.acoustic.emissions import BACKBONE
from diglot.acoustic.model import AcousticModel
from diglot.audio.features import compute_log_mel
from diglot.audio.recording import read_waveform
from diglot.audio.waveform import compute_frame_power, normalize_rms
from diglot.lexicon.lookup import pronounce_word
from diglot.lexicon.phones import BROAD_CLASSES, from_pinyin, to_phone_ids
from diglot.manifests.read import read_manifest
from diglot.text.mandarin import to_script
from diglot.text.spacing import HAN
from diglot.text.units import UNIT_PATTERN
from diglot.utils.text_files import read_lines
from diglot.utils.time_units import SAMPLES_PER_FRAME
from diglot.whisper.checkpoint import Checkpoint

TEXTS = ("zh-en.conversation", "zh-en.lectures", "zh.dialogue", "zh.everyday")
TEXTS += ("en.meetings", "en.everyday")
MAX_LINES_PER_TEXT = 12_000
VOWELS = to_phone_ids(BROAD_CLASSES["vowel"])
TO_WHISPER_PUNCTUATION = str.maketrans("，、；：;:？！", ",,,,,,?!")
MAX_ONSET_FRAMES, MAX_DECAY_FRAMES = 8, 20
MIN_ALIGNMENT_LOG_PROB = -2.0  # per phone: below it, the transcript is taken to be wrong


def load_corpus(speech_directory, cache_path):
    """Return the aligned `open` clips, the noises and a sample of each of `TEXTS`."""
    if not cache_path.exists():
        lines = {name: read_lines(speech_directory / f"text/{name}.txt.gz") for name in TEXTS}
        casing = find_casing(lines["en.everyday"] + lines["en.meetings"])
        model = AcousticModel(Checkpoint(BACKBONE), ModelBundle())
        clips = read_manifest(speech_directory / "train.jsonl")
        corpus = {
            "train": [align_clip(clip, casing, model) for clip in clips if clip.terms == "open"],
            "noise": [
                {"kind": clip.kind, "waveform": normalize_rms(read_waveform(clip.audio))}
                for clip in read_manifest(speech_directory / "noise.jsonl")
            ],
            "texts": {name: sample_sentences(each, casing) for name, each in lines.items()},
        }
        cache_path.write_bytes(pickle.dumps(corpus))
    return pickle.loads(cache_path.read_bytes())


def sample_sentences(lines, casing):
    lines = random.Random(0).sample(lines, min(len(lines), MAX_LINES_PER_TEXT))
    return [units for line in lines if (units := to_units(line, casing))]


def find_casing(lines):
    """Return each word's most frequent spelling, not counting the first word of a line."""
    spellings = defaultdict(Counter)
    for line in lines:
        for word in line.split()[1:]:
            spellings[word.lower().strip(",.?!")][word.strip(",.?!")] += 1
    return {word: counts.most_common(1)[0][0] for word, counts in spellings.items()}


@cache
def to_toned_phones(syllable):
    """Convert a syllable such as `hao3`. Its vowel carries the tone, and other phones carry 0."""
    phones = from_pinyin(syllable[:-1])
    return tuple((phone, int(syllable[-1]) if phone in VOWELS else 0) for phone in phones)


@cache
def to_toneless_phones(word):
    return tuple((phone, 0) for phone in pronounce_word(word))


def to_units(text, casing):
    """Return the units of `text`, or None if it has digits."""
    text = re.sub(r"\[.*?\]| (?='[a-z])", "", text.replace("’", "'"))
    if re.search(r"[\d_]", text):
        return None
    if text.isupper() or text.islower():
        text = re.sub("[a-z']+", lambda match: casing.get(match[0], match[0]), text.lower())
    text = to_script(text, "simplified")
    syllables = iter(
        syllable
        for run in re.findall(f"[{HAN}]+", text)
        for syllable in lazy_pinyin(run, Style.TONE3, neutral_tone_with_five=True)
    )
    units = []
    for unit, gap in zip(UNIT_PATTERN.findall(text), UNIT_PATTERN.split(text)[1:], strict=True):
        key = next(syllables, "") if unit >= "〇" else unit.lower()
        phones = to_toned_phones(key) if unit >= "〇" else to_toneless_phones(unit)
        punctuation = re.search("[,.?!。]|$", gap.translate(TO_WHISPER_PUNCTUATION))[0]
        units.append((unit, key, phones, punctuation))
    return units if units and all(unit[2] for unit in units) else None


def align_clip(clip, casing, acoustic_model):
    """Return the waveform of `clip` without its outer silence, with frame labels and alignment."""
    waveform = normalize_rms(read_waveform(clip.get_audio()))
    power = compute_frame_power(waveform)
    first, last = np.flatnonzero(power > power.max() * 10**-3.5)[[0, -1]]
    start, end = max(first - 25, 0), min(last + 15, len(power))
    waveform = waveform[start * SAMPLES_PER_FRAME : end * SAMPLES_PER_FRAME]
    emissions = acoustic_model.encode_waveform(waveform).emissions
    is_speech = emissions.is_speech
    is_transcribed = set(clip.languages) <= {"zh", "en"}
    units = to_units(clip.text or "", casing) if is_transcribed else None
    return {
        "waveform": waveform,
        "language": "+".join(clip.languages),
        "corpus": clip.corpus,
        "units": units,
        "is_speech": is_speech,
        "spectrum": compute_log_mel(waveform, 80)[:, ::2] @ is_speech / max(is_speech.sum(), 1),
        **align_units(units, emissions.phone_log_probs, is_speech),
    }


def align_units(units, log_probs, is_speech):
    """Return each unit's frame interval and the frames of its phones' CTC spikes, if they fit."""
    phones = [phone for unit in units or () for phone, _ in unit[2]]
    if not 0 < len(phones) < len(log_probs):
        return {}
    # Each phone takes one frame, and blanks take the rest.
    gains = np.maximum(log_probs, -10) - np.maximum(log_probs[:, :1], -3)
    scores = [gains[:, phones[0]]]
    for phone in phones[1:]:
        scores.append(np.r_[-1e9, np.maximum.accumulate(scores[-1])[:-1]] + gains[:, phone])
    spikes = [len(log_probs)]
    for score in reversed(scores):
        spikes.append(int(score[: spikes[-1]].argmax()))
    spikes = np.array(spikes[:0:-1])
    if np.maximum(log_probs[spikes, phones], -10).mean() < MIN_ALIGNMENT_LOG_PROB:
        return {}
    unit_spikes = np.split(spikes, np.cumsum([len(unit[2]) for unit in units])[:-1])
    pauses = np.r_[-1, np.flatnonzero(~is_speech), len(is_speech)]
    next_starts = [each[0] - 1 for each in unit_spikes[1:]] + [len(is_speech)]
    intervals, end = [], 0
    for frames, next_start in zip(unit_spikes, next_starts, strict=True):
        first, last = frames[0], frames[-1] + 1
        start = max(end, pauses[pauses < first][-1] + 1, first - MAX_ONSET_FRAMES)
        end = max(min(pauses[pauses >= last][0], last + MAX_DECAY_FRAMES, next_start), last)
        intervals.append((int(start), int(end)))
    return {"intervals": intervals, "spikes": unit_spikes}
