"""Whisper's byte-level BPE tokenizer, and its special tokens."""

import json
import re
from pathlib import Path

from tiktoken import Encoding
from tiktoken_ext.openai_public import r50k_pat_str

from diglot.runtime.parallel import locked_cached_property

# Byte-level BPE writes printable bytes as themselves, and the rest as code points from 256.
_PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_TO_BYTE = dict(enumerate(sorted(set(range(256)) - set(_PRINTABLE)), start=256))
# Whisper's language codes that differ from BCP 47.
_BCP47_CODES = {"jw": "jv"}


class WhisperTokenizer:
    def __init__(self, path: Path) -> None:
        tokenizer = json.loads(path.read_bytes())
        self._token_ids: dict[str, int] = tokenizer["model"]["vocab"]
        special = {token["content"][2:-2]: token["id"] for token in tokenizer["added_tokens"]}
        self.end_token_id = special["endoftext"]  # all lower IDs are text tokens
        self.start_token_id = special["startoftranscript"]
        self.languages = {
            _BCP47_CODES.get(name, name): token_id
            for name, token_id in special.items()
            if re.fullmatch("[a-z]{2,3}", name)
        }
        self._previous_token_id = special["startofprev"]
        self._task_token_ids = [special["transcribe"], special["notimestamps"]]

    def encode(self, text: str) -> list[int]:
        return self._encoding.encode_ordinary(text)

    @locked_cached_property
    def token_bytes(self) -> tuple[bytes, ...]:
        """The bytes of each text token, which may be only part of a character."""
        tokens = sorted(self._token_ids, key=self._token_ids.__getitem__)[: self.end_token_id]
        return tuple(token.translate(_TO_BYTE).encode("latin-1") for token in tokens)

    @locked_cached_property
    def _encoding(self) -> Encoding:
        ranks = {token: token_id for token_id, token in enumerate(self.token_bytes)}
        return Encoding("whisper", pat_str=r50k_pat_str, mergeable_ranks=ranks, special_tokens={})

    def build_prompt(self, language: str, previous: str = "") -> list[int]:
        """Return the decoder prompt for transcribing `language`, with `previous` as context."""
        context = [self._previous_token_id, *self.encode(f" {previous}")] if previous else []
        return [*context, self.start_token_id, self.languages[language], *self._task_token_ids]
