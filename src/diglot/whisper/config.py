"""The dimensions and settings of a checkpoint."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

CONFIG_FILES = ("config.json", "generation_config.json")


@dataclass(frozen=True)
class Config:
    mel_bands: int
    width: int
    head_count: int
    encoder_layers: int
    decoder_layers: int
    max_token_count: int
    alignment_heads: tuple[tuple[int, int], ...]  # (layer, head) pairs with monotonic attention

    @property
    def head_width(self) -> int:
        return self.width // self.head_count

    @property
    def is_large_v3(self) -> bool:
        """Whether it derives from large-v3. Earlier checkpoints have 80 mel bands."""
        return self.mel_bands == 128

    @classmethod
    def read(cls, directory: Path) -> Self:
        """Read the configuration files of a Hugging Face checkpoint."""
        settings: dict[str, Any] = {}
        for name in CONFIG_FILES:
            if (directory / name).exists():
                settings |= json.loads((directory / name).read_bytes())
        layer_count, head_count = settings["decoder_layers"], settings["decoder_attention_heads"]
        alignment_heads = settings.get("alignment_heads") or [
            (layer, head)
            for layer in range(layer_count // 2, layer_count)
            for head in range(head_count)
        ]
        return cls(
            mel_bands=settings["num_mel_bins"],
            width=settings["d_model"],
            head_count=head_count,
            encoder_layers=settings["encoder_layers"],
            decoder_layers=layer_count,
            max_token_count=settings["max_target_positions"],
            alignment_heads=tuple((layer, head) for layer, head in alignment_heads),
        )
