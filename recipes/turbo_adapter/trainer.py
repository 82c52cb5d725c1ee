"""Joint training of turbo's low-rank updates and its heads."""

import numpy as np
import torch
from losses import TextLoss, compute_head_losses, compute_state_loss
from torch import nn
from torch.nn import functional
from whisper import DECODER_LAYER_COUNT, ENCODER_LAYER_COUNT, LowRankUpdate

from diglot.training.acoustic.serialization import MAX_STANDARD_SCORE
from diglot.whisper.padding import SINK_STRIDE
from diglot.whisper.subsampling import MIN_SUBSAMPLED_FRAMES

# The encoder's updates skip the matrices that compression factors, whose bases are not unique.
ENCODER_LINEARS = ("self_attn.v_proj", "self_attn.out_proj", "fc2")
DECODER_LINEARS = ("self_attn.v_proj", "self_attn.out_proj", "fc1", "fc2")
DECODER_LINEARS += tuple(f"encoder_attn.{part}_proj" for part in ("q", "k", "v", "out"))
ENCODER_RANK, DECODER_RANK = 24, 8
HEAD_GRADIENT_SCALE = 0.3  # into the encoder, which would otherwise specialize in read speech
FEATURE_DROPOUT_RATE = 0.15
HALF_RATE_FRACTION = 0.5  # of the batches, which are encoded as for `turbo-fast`
PADDING_INTERVAL_STEPS = 20


class Trainer:
    def __init__(self, student, teacher, heads, statistics, tokenizer):
        self.student, self.teacher, device = student, teacher, student.device
        self.heads = heads.to(device)
        self._mean, self._std = (torch.tensor(each, device=device) for each in statistics)
        self._text_loss, self._step_count = TextLoss(tokenizer, device), 0
        self._random = np.random.default_rng(0)
        teacher.compute_padding()
        self.modules = nn.ModuleDict(
            {
                "encoder": self._add_updates(
                    "encoder", ENCODER_LAYER_COUNT, ENCODER_LINEARS, ENCODER_RANK
                ),
                "decoder": self._add_updates(
                    "decoder", DECODER_LAYER_COUNT, DECODER_LINEARS, DECODER_RANK
                ),
                "heads": heads,
            }
        )
        groups = [{"params": each.parameters()} for each in self.modules.values()]
        self._optimizer = torch.optim.AdamW(
            groups, betas=(0.9, 0.98), weight_decay=0.05, fused=True
        )

    def run_step(self, batch, learning_rates, loss_weights):
        """Update each module at its entry in `learning_rates`, and return the losses."""
        for group, (name, module) in zip(
            self._optimizer.param_groups, self.modules.items(), strict=True
        ):
            group["lr"] = learning_rates.get(name, 0.0)
            module.requires_grad_(name in learning_rates)
        if self._step_count % PADDING_INTERVAL_STEPS == 0:
            self.student.compute_padding()
        self._step_count += 1
        batch = {key: torch.tensor(each, device=self.student.device) for key, each in batch.items()}
        losses = self._compute_losses(batch, has_teacher=learning_rates.keys() != {"heads"})
        self._optimizer.zero_grad()
        sum(loss_weights[name] * loss for name, loss in losses.items()).backward()
        if nn.utils.clip_grad_norm_(self.modules.parameters(), 1.0).isfinite():
            self._optimizer.step()
        return {name: loss.detach() for name, loss in losses.items()}

    def _apply_heads(self, encoding):
        features = (torch.cat(encoding.layers, 2) - self._mean) / self._std
        features = features.clamp(-MAX_STANDARD_SCORE, MAX_STANDARD_SCORE)
        features = torch.lerp(features.detach(), features, HEAD_GRADIENT_SCALE)
        mask = functional.dropout(torch.ones_like(features[:, :1]), FEATURE_DROPOUT_RATE)
        outputs = self.heads.apply_heads((features * mask).flatten(0, 1))
        return [each.unflatten(0, features.shape[:2]) for each in outputs]

    def _compute_losses(self, batch, has_teacher):
        stride = 2 if self._random.random() < HALF_RATE_FRACTION else 1
        is_subsampled = stride == 1 and batch["labels"].shape[1] >= MIN_SUBSAMPLED_FRAMES
        encoding = self.student.encode_mel(
            batch["mel"], stride, SINK_STRIDE if is_subsampled else 1
        )
        losses = compute_head_losses(self._apply_heads(encoding), batch)
        if has_teacher:
            with torch.no_grad():
                target = self.teacher.encode_mel(batch["mel"])
                teacher_logits = _compute_logits(self.teacher, target, batch, "teacher")
            logits = _compute_logits(self.student, encoding, batch, "student")
            losses["states"] = compute_state_loss(encoding, target, stride, batch)
            losses |= self._text_loss(logits, teacher_logits, batch)
        return losses

    def _add_updates(self, part, layer_count, linears, rank):
        names = [
            f"{part}.layers.{index}.{each}" for index in range(layer_count) for each in linears
        ]
        for name in names:
            shape = self.student.get_tensor(f"{name}.weight").shape
            self.student.updates[name] = LowRankUpdate(*shape, rank).to(self.student.device)
        return nn.ModuleList(self.student.updates[name] for name in names)


def _compute_logits(whisper, encoding, batch, name):
    hidden = whisper.decode_tokens(batch[f"{name}_inputs"], encoding)
    return whisper.compute_logits(hidden[batch["target_rows"], batch[f"{name}_columns"]])
