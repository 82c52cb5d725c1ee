"""Copy or link recordings into one directory per language."""

import filecmp
import os
import re
import shutil
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from diglot.batch.inputs import Input, append_number
from diglot.utils.storage import replace_atomically, translate_write_errors


@dataclass(frozen=True)
class LanguageSorter:
    directory: Path
    link: bool = False

    def add_recording(self, source: Input, language: str) -> None:
        """Add `source` unless it is already there. A different file is never replaced."""
        original = Path(source.path)
        stem = self.directory / re.sub(r"[^\w-]", "_", language) / source.name  # any taught label
        with translate_write_errors(stem.parent):
            for number in count(1):
                path = Path(append_number(str(stem), number) + original.suffix)
                if not path.exists(follow_symlinks=False):
                    break
                if path.is_file() and filecmp.cmp(original, path, shallow=False):
                    return
            with replace_atomically(path) as temporary_path:
                if self.link:  # relative, so that it survives a move of the common parent
                    target = os.path.relpath(original.resolve(), path.parent.resolve())
                    temporary_path.symlink_to(target)
                else:
                    shutil.copy2(original, temporary_path)
