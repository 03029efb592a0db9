"""The keys that this package adds to a data YAML."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from ultralytics.utils import YAML

from ..errors import TemporalError, closest, one_of, positive_number, whole_number
from ..keys import label_steps
from ..window import WINDOW_KEYS


class DataYamlError(TemporalError, RuntimeError):
    """Stock's refusal of a data YAML, marked as bad input while still the RuntimeError that stock raises."""


@dataclass(frozen=True)
class DataSpec:
    """The optional keys of a data YAML. `docs/data.md` describes each."""

    point_size: float | None = None
    label_step: int | list[int] = 1
    first_frame: int | None = None
    fps: float | None = None
    unlabeled: str = "context"
    val_fraction: float | None = None
    split_by: str = "clip"

    def __post_init__(self) -> None:
        for key in ("point_size", "fps", "val_fraction"):
            if getattr(self, key) is not None:
                positive_number(key, getattr(self, key))
        label_steps(self.label_step)
        if self.first_frame is not None:
            whole_number("first_frame", self.first_frame, minimum=0)
        if (self.val_fraction or 0) >= 1:
            raise TemporalError(f"val_fraction={self.val_fraction} leaves nothing to train on. Use a share like 0.2.")
        one_of("unlabeled", self.unlabeled, ("context", "background"))
        one_of("split_by", self.split_by, ("clip", "time", "auto"))

    @classmethod
    def from_data(cls, data: Mapping[str, Any], file: str) -> Self:
        known = [key.name for key in fields(cls)]
        try:
            for key in data.keys() - set(known):
                if match := closest(key, known, cutoff=0.8):
                    raise TemporalError(f"'{key}' is not a key. Did you mean '{match}'?")
                if key in WINDOW_KEYS:
                    raise TemporalError(
                        f"'{key}' has no effect in a data YAML. Give it to train, as {key}={data[key]}."
                    )
            return cls(**{key: data[key] for key in known if data.get(key) is not None})
        except TemporalError as error:
            raise TemporalError(f"{file}: {error}") from None


@contextmanager
def stock_readable(args: Any) -> Iterator[None]:
    """Within the block, `args.data` has the `val` key that stock insists on even where `val_fraction` replaces it."""
    file = Path(str(args.data))
    try:
        data = YAML.load(file) if file.suffix.lower() in (".yaml", ".yml") and file.is_file() else {}
    except ValueError as error:
        raise DataYamlError(str(error)) from error
    if data.get("val") or not data.get("val_fraction"):
        yield
        return
    original = args.data
    with TemporaryDirectory() as folder:
        args.data = str(Path(folder, file.name))
        YAML.save(args.data, {**data, "path": data.get("path") or file.parent.absolute(), "val": data.get("train")})
        try:
            yield
        finally:
            args.data = original
