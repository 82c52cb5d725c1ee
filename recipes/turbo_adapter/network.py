"""The heads on turbo's layers."""

from torch import nn

from diglot.training.acoustic.network import HIDDEN_SIZE, HeadsNetwork

TONE_COUNT = 5


class TurboHeadsNetwork(HeadsNetwork):
    """Adds whether the speech is in a third language, and tones as an auxiliary task."""

    def __init__(self, feature_count):
        super().__init__(feature_count)
        self.tone_head = nn.Linear(HIDDEN_SIZE, TONE_COUNT)
        self.other_language_head = nn.Linear(HIDDEN_SIZE, 2)

    def forward(self, features):
        return self.apply_heads(features)[:-1]

    def apply_heads(self, features):
        hidden = self.blocks(self.projection(features))
        heads = self.phone_head, self.language_head, self.other_language_head, self.tone_head
        return tuple(head(hidden).log_softmax(1) for head in heads)
