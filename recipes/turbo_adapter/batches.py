"""Batches of examples of similar length, with the decoder's prompts and targets."""

from itertools import count

import numpy as np
import torch
from torch.utils.data import IterableDataset

from diglot.asr.whisper.prompts import MIN_PROMPTED_FRAMES
from diglot.decoding.config import Prompts
from diglot.text.units import get_unit_language
from diglot.whisper.encoder import SILENCE_FRAMES
from diglot.whisper.padding import SINK_FRAME_COUNT
from examples import SILENCE

BATCH_ROW_COUNT, BATCHES_PER_POOL = 12_000, 8


class BatchStream(IterableDataset):
    def __init__(self, sampler, tokenizer):
        self._sampler, self._tokenizer = sampler, tokenizer

    def __iter__(self):
        worker = torch.utils.data.get_worker_info()
        for pool_index in count():
            random = np.random.default_rng([worker.id if worker else 0, pool_index])
            pool, row_count = [], 0
            while row_count < BATCHES_PER_POOL * BATCH_ROW_COUNT:
                pool.append(self._sampler.draw_example(random))
                row_count += count_rows(pool[-1]["mel"])
            batches = [[]]
            for example in sorted(pool, key=lambda example: -len(example["labels"])):
                if (
                    batches[-1]
                    and len(batches[-1]) * count_rows(batches[-1][0]["mel"]) > BATCH_ROW_COUNT
                ):
                    batches.append([])
                batches[-1].append(example)
            for index in random.permutation(len(batches)):
                yield self._collate(batches[index], random)

    def _collate(self, examples, random):
        row_count = count_rows(examples[0]["mel"])
        phones = [np.array(each["phones"], int).reshape(-1, 2) for each in examples]
        labels = [each["labels"] for each in examples]
        batch = {
            "mel": np.array([pad_mel(each["mel"], row_count) for each in examples], np.float16),
            "labels": _stack_rows(labels, SILENCE, row_count - SINK_FRAME_COUNT),
            "frame_counts": np.array(list(map(len, labels))),
            "phones": _stack_rows([each[:, 0] for each in phones]),
            "tones": _stack_rows([each[:, 1] for each in phones]),
            "spikes": _stack_rows([each["spikes"] for each in examples]),
            "is_recorded": np.array([each["kind"] == "recorded" for each in examples]),
        }
        texts = [self._tokenizer.encode(_join_units(each["units"]))[:300] for each in examples]
        targets = [[*text, self._tokenizer.end_token_id] for text in texts]
        rows = [i for i, each in enumerate(examples) if each["kind"] != "other"] or [0]
        batch["target_rows"] = np.concatenate([[row] * len(targets[row]) for row in rows])
        batch["targets"] = np.concatenate([targets[row] for row in rows])
        prompts = zip(*(self._draw_prompts(each, random) for each in examples), strict=True)
        for name, prompt in zip(("teacher", "student"), prompts, strict=True):
            batch[f"{name}_inputs"] = _stack_rows([*map(list.__add__, prompt, texts, strict=True)])
            columns = [len(prompt[row]) - 1 + np.arange(len(targets[row])) for row in rows]
            batch[f"{name}_columns"] = np.concatenate(columns)
        return batch

    def _draw_prompts(self, example, random):
        """Return the teacher's prompt, which suits the language, and any that diglot may use."""
        build_prompt = self._tokenizer.build_prompt
        mixed = build_prompt("zh", Prompts.mixed)
        languages = {get_unit_language(unit[0]) for unit in example["units"]}
        if languages == {"en"}:
            is_prompted = (example["labels"] != SILENCE).sum() >= MIN_PROMPTED_FRAMES
            english = build_prompt("en", Prompts.english * bool(is_prompted))
            return english, mixed if random.random() < 0.3 else english
        if languages == {"zh"} and random.random() < 0.15:
            return (build_prompt("zh", Prompts.mandarin),) * 2
        return mixed, mixed


def count_rows(mel):
    return (mel.shape[1] // 2 + SILENCE_FRAMES + 1) // 2 * 2 + SINK_FRAME_COUNT


def pad_mel(mel, row_count):
    """Append digital silence, which lies 2 below the maximum."""
    return np.pad(mel, [(0, 0), (0, 2 * row_count - mel.shape[1])], constant_values=mel.max() - 2)


def _join_units(units):
    """Return the text as Whisper writes it, with no space between the two scripts."""
    text = ""
    for word, _, _, punctuation in units:
        is_capitalized = not text or text[-1] in ".?!。"
        has_space = word.isascii() and text[-1:].isascii()
        text += " " * has_space + (word[0].upper() + word[1:] if is_capitalized else word)
        text += punctuation
    return text


def _stack_rows(rows, fill=0, width=1):
    table = np.full((len(rows), max(width, *map(len, rows))), fill, np.int64)
    for target, row in zip(table, rows, strict=True):
        target[: len(row)] = row
    return table
