"""The objectives: distillation from the original checkpoint, transcripts and frame labels."""

import torch
from torch.nn import functional

from examples import ENGLISH, MANDARIN, OTHER_LANGUAGE, SILENCE

PUNCTUATION = (*",.?!。、…", "...")
MIN_SPIKE_LOG_PROB = -8


def compute_state_loss(student, teacher, stride, batch):
    """Return the cosine distance of the decoder's inputs, over the frames of audio."""
    frames = torch.arange(batch["labels"].shape[1], device=student.states.device)
    states = student.states[:, frames // stride].float(), teacher.states[:, frames].float()
    is_audio = frames < batch["frame_counts"][:, None]
    return ((1 - functional.cosine_similarity(*states, dim=2)) * is_audio).sum() / is_audio.sum()


class TextLoss:
    """Words are learned from the text. Punctuation, case and spacing come from the teacher."""

    def __init__(self, tokenizer, device):
        keys = [token.strip().lower() for token in tokenizer.token_bytes] + [None]
        indices = {key: index for index, key in enumerate(keys)}
        self._spellings = torch.tensor([indices[key] for key in keys], device=device)
        punctuation_ids = [tokenizer.encode(mark)[0] for mark in PUNCTUATION]
        self._punctuation_ids = torch.tensor(punctuation_ids, device=device)

    def __call__(self, student_logits, teacher_logits, batch):
        words, marks = self._split_punctuation(student_logits)
        teacher_words, teacher_marks = self._split_punctuation(teacher_logits)
        is_word = (batch["targets"][:, None] != self._punctuation_ids).all(1)
        is_variant = self._spellings == self._spellings[batch["targets"], None]
        cross_entropy = -words.masked_fill(~is_variant, -1e4).logsumexp(1)
        is_distilled = is_word & batch["is_recorded"][batch["target_rows"]]
        return {
            "words": (cross_entropy * is_word).mean(),
            "punctuation": _compute_divergence(marks, teacher_marks).mean(),
            "teacher": (_compute_divergence(words, teacher_words) * is_distilled).mean(),
        }

    def _split_punctuation(self, logits):
        """Return log probabilities of the other tokens, and of each mark against all of those."""
        words = logits[:, : len(self._spellings)].index_fill(1, self._punctuation_ids, -1e4)
        marks = torch.cat([logits[:, self._punctuation_ids], words.logsumexp(1, keepdim=True)], 1)
        return words.log_softmax(1), marks.log_softmax(1)


def compute_head_losses(outputs, batch):
    """Return each loss per frame. `outputs` are [batch_size, frame_count, class_count]."""
    phone_output, label_output, other_output, tone_output = outputs
    phones, labels, tones, spikes = (batch[key] for key in ("phones", "labels", "tones", "spikes"))
    is_speech, is_other = labels != SILENCE, labels == OTHER_LANGUAGE
    lengths = batch["frame_counts"], (phones > 0).sum(1)
    ctc = functional.ctc_loss(phone_output.transpose(0, 1), phones, *lengths, 0, "none", True)
    rows = torch.arange(len(phones), device=phones.device)[:, None]
    # The aligner's spike times keep word boundaries consistent between the two models.
    spike_log_probs = phone_output[rows, spikes, phones].clamp(min=MIN_SPIKE_LOG_PROB)
    # A third language is speech of either language.
    speech = label_output[..., [MANDARIN, ENGLISH]].logsumexp(2, keepdim=True)
    losses = {
        "ctc": ctc * ~is_other.any(1),
        "spikes": -spike_log_probs * (phones > 0),
        "tones": -tone_output[rows, spikes, tones - 1] * (tones > 0),
        "labels": -torch.cat([label_output, speech], 2).gather(2, labels[..., None]),
        "other_language": -other_output.gather(2, is_other[..., None].long())[..., 0] * is_speech,
    }
    return {name: loss.sum() / labels.numel() for name, loss in losses.items()}


def _compute_divergence(log_probs, target_log_probs):
    return (target_log_probs.exp() * (target_log_probs - log_probs)).sum(1)
