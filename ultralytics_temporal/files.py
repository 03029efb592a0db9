"""Reading users' text files, writing our own, and finding those that ship with the package."""

import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from .errors import TemporalError

MAX_LABEL_BYTES = 2 * 10**9
_PACKAGE = Path(__file__).parent
CFG_DIR = _PACKAGE / "cfg" if (_PACKAGE / "cfg").is_dir() else _PACKAGE.parent / "cfg"  # installed, or a checkout


def find_cfg(name: Any, folder: str) -> Any:
    """The path of `cfg/<folder>/<name>` if `name` is the bare name of a shipped file and no local one; else `name`."""
    if not isinstance(name, (str, Path)) or Path(name).name != str(name) or Path(name).exists():
        return name
    shipped = (CFG_DIR / folder / file for file in (name, f"{name}.yaml"))
    return next((str(path) for path in shipped if path.is_file()), name)


def check_size(path: Path) -> Path:
    if path.stat().st_size > MAX_LABEL_BYTES:
        raise TemporalError(
            f"{path} is over {MAX_LABEL_BYTES // 10**9} GB, the limit for a label file. Split it by clip."
        )
    return path


def read_lines(path: Path) -> list[str]:
    """The lines of a UTF-8 text file."""
    text = check_size(path).read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise TemporalError(f"{path} is not UTF-8 text; it may be UTF-16 or a workbook. Save it as UTF-8 text.")
    return text.split("\n")


def located(path: Path) -> Path:
    """One spelling for a file's place. A link keeps its own name, which may hold its frame number or its format."""
    return path.parent.resolve() / path.name


def natural_key(path: Path | str) -> list[Any]:
    """A sort key that puts f9 before f10."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]+)", str(path)))]


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path to write, which takes the place of `path` only once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{os.getpid()}-{uuid.uuid4().hex[:8]}.part{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def remove_scratch_files(folder: Path) -> None:
    """Delete what `atomic` left when its process was killed. No other may be writing in `folder`."""
    for scratch in folder.rglob(".[0-9]*-????????.part*"):
        scratch.unlink()


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield a scratch folder to fill, which becomes `path` only once it is whole. Nothing is written over."""
    check_absent(path).parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent, prefix=".") as parent:
        (scratch := Path(parent, path.name)).mkdir()
        yield scratch
        scratch.rename(path)


def check_absent(path: Path) -> Path:
    if path.exists():
        raise TemporalError(f"{path} exists already. Name another with out=, or move it away.")
    return path


def write_text(path: Path, text: str, durable: bool = False) -> None:
    """Write a file whole or not at all. With `durable`, that holds through a power failure too."""
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8") as file:
        file.write(text)
        if durable:
            file.flush()
            os.fsync(file.fileno())
