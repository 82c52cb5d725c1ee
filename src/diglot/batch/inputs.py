"""Expand file and directory arguments into the inputs of a batch."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

from diglot.errors import UsageError
from diglot.utils.console import escape_control_characters, stderr

STDIN_PATH = "-"
MEDIA_SUFFIXES = frozenset(
    f".{suffix}"
    for suffix in """3g2 3ga 3gp 3gpp aac ac3 aif aifc aiff alac amr ape asf au avi awb bwf caf dss
    dts dv eac3 f4v flac flv gsm m2t m2ts m4a m4b m4r m4v mka mkv mov mp2 mp3 mp4 mpeg mpg mpga mts
    mxf oga ogg ogv opus ra rf64 rm rmvb snd sph spx ts tta vob voc w64 wav wave weba webm wma wmv
    wtv wv""".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Input:
    path: str  # as given on the command line
    name: PurePath  # of its outputs, without a suffix: the stem, below any subdirectories
    part_index: int = 0  # in a file that contains several results
    audio: str | None = None  # the recording that a saved result names

    @property
    def recording_path(self) -> Path:
        """An absolute path that distinguishes the recording. It need not exist."""
        path = Path(self.path).absolute()
        if self.audio:
            return path.parent / self.audio
        return path.with_name("stdin") if self.path == STDIN_PATH else path


def find_inputs(
    paths: Iterable[str],
    suffixes: Collection[str] = MEDIA_SUFFIXES,
    excluded_directory: Path | None = None,
) -> list[Input]:
    """Return each file in `paths`, and the files with `suffixes` at any depth of each directory.

    An unreadable subdirectory is returned as an input, so that opening it reports the cause.
    """
    inputs = []
    for path in paths:
        if path == STDIN_PATH:
            inputs.append(Input(path, PurePath("stdin")))
        elif path and Path(path).is_dir():
            inputs += _find_directory_inputs(path, suffixes, excluded_directory)
        else:
            inputs.append(Input(path, PurePath(PurePath(path).stem)))
    return inputs


def assign_recording_ids(inputs: Sequence[Input]) -> dict[Input, str]:
    """Return an ID per recording: its stem, with its directory and a number if they are needed."""
    paths = {source: source.recording_path for source in inputs}
    stem_counts = Counter(path.stem for path in set(paths.values()))
    id_counts, ids_by_path = Counter[str](), {}
    for path in dict.fromkeys(paths.values()):
        name = path.stem if stem_counts[path.stem] == 1 else f"{path.parent.name}/{path.stem}"
        id_counts[name] += 1
        ids_by_path[path] = append_number(name, id_counts[name])
    return {source: ids_by_path[path] for source, path in paths.items()}


def append_number(name: str, number: int) -> str:
    """Return `name`, `name-2`, `name-3` and so on, for a `number` from 1."""
    return f"{name}-{number}" if number > 1 else name


def _find_directory_inputs(
    path: str, suffixes: Collection[str], excluded_directory: Path | None
) -> list[Input]:
    root = Path(path)
    visited = {excluded_directory.resolve()} - {root.resolve()} if excluded_directory else set()
    inputs, skipped_suffixes = [], Counter[str]()
    roots = [root]  # symlinks are followed last, so that a directory keeps its own name
    for file in sorted(file for each in roots for file in _walk_files(each, visited, roots)):
        relative_path = file.relative_to(root)
        if file.suffix.lower() in suffixes or file.is_dir():
            typed_path = os.path.join(path, relative_path)  # noqa: PTH118, keeps a leading ./
            inputs.append(Input(typed_path, relative_path.parent / file.stem))
        else:
            skipped_suffixes[file.suffix or "without a suffix"] += 1
    if skipped_suffixes and suffixes is MEDIA_SUFFIXES:
        counts = ", ".join(f"{count} {suffix}" for suffix, count in skipped_suffixes.most_common(8))
        stderr.print(escape_control_characters(f"Skipped non-media files in {path}: {counts}"))
    if not inputs:
        raise UsageError(f"{path}: the directory contains no files that this command reads")
    return inputs


def _walk_files(directory: Path, visited: set[Path], links: list[Path]) -> Iterator[Path]:
    """Yield the non-hidden files, and append symlinks to directories to `links`."""
    if (real_path := directory.resolve()) in visited:
        return
    visited.add(real_path)
    try:
        children = sorted(directory.iterdir())
    except OSError:
        yield directory
        return
    for child in children:
        if child.name.startswith("."):
            continue
        if not child.is_dir():
            yield child
        elif child.is_symlink():
            links.append(child)
        else:
            yield from _walk_files(child, visited, links)
