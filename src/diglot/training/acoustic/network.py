"""The frame heads: dilated convolutions from encoder layers to phone and language posteriors."""

import torch
from torch import Tensor, nn

from diglot.acoustic.emissions import FRAME_LABELS
from diglot.lexicon.phones import PHONES

HIDDEN_SIZE = 256
FEED_FORWARD_SIZE = 384
DILATIONS = (1, 2, 4, 8, 1)


class DilatedConvBlock(nn.Module):
    """A residual convolution with kernel size 3, as a matrix product, which is faster on a CPU."""

    def __init__(self, dilation: int) -> None:
        super().__init__()
        self.dilation = dilation
        self.norm = nn.LayerNorm(HIDDEN_SIZE)
        self.feed_forward = nn.Sequential(
            nn.Linear(3 * HIDDEN_SIZE, FEED_FORWARD_SIZE),
            nn.GELU(),
            nn.Linear(FEED_FORWARD_SIZE, HIDDEN_SIZE),
        )

    def forward(self, hidden: Tensor) -> Tensor:
        dilation, normalized = self.dilation, self.norm(hidden)
        padded = nn.functional.pad(normalized, (0, 0, dilation, dilation))
        taps = torch.cat([padded[: -2 * dilation], normalized, padded[2 * dilation :]], 1)
        residual: Tensor = self.feed_forward(taps)
        return hidden + residual


class HeadsNetwork(nn.Module):
    """Maps standardized [frame_count, feature_count] to phone and language log posteriors."""

    def __init__(self, feature_count: int) -> None:
        super().__init__()
        self.projection = nn.Linear(feature_count, HIDDEN_SIZE)
        self.blocks = nn.Sequential(*map(DilatedConvBlock, DILATIONS), nn.LayerNorm(HIDDEN_SIZE))
        self.phone_head = nn.Linear(HIDDEN_SIZE, len(PHONES))
        self.language_head = nn.Linear(HIDDEN_SIZE, len(FRAME_LABELS))

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.blocks(self.projection(features))
        phone_logits, language_logits = self.phone_head(hidden), self.language_head(hidden)
        return phone_logits.float().log_softmax(1), language_logits.float().log_softmax(1)
