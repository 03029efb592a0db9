"""The keys that this package adds to those of Ultralytics. They travel apart, because stock refuses unknown keys."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

from ultralytics.cfg import get_cfg
from ultralytics.utils import DEFAULT_CFG_DICT, YAML
from ultralytics.utils.checks import check_yaml

from .errors import TemporalError, closest, positive_number, whole_number
from .files import find_cfg
from .window import WINDOW_KEYS, Window


@dataclass(frozen=True)
class Options:
    """The temporal keys that are no part of the window. `docs/keys.md` describes each."""

    crop: int | None = None
    samples: int | None = None
    still: float | None = None
    shake: float | None = None
    label_step: int | list[int] | None = None
    fps: float | None = None
    point_distance: float | None = None
    cache_dir: str | None = None
    cache_limit: float | None = None

    def __post_init__(self) -> None:
        if self.crop is not None:
            whole_number("crop", self.crop, minimum=64)
        if self.samples is not None:
            whole_number("samples", self.samples)
        if self.label_step is not None:
            label_steps(self.label_step)
        for key in ("still", "shake"):
            if getattr(self, key) not in (None, 0) and positive_number(key, getattr(self, key)) > 1:
                raise TemporalError(f"{key}={getattr(self, key)} is a share of the windows. Use a number from 0 to 1.")
        for key in ("fps", "point_distance"):
            if getattr(self, key) is not None:
                positive_number(key, getattr(self, key))
        if self.cache_limit not in (None, 0):
            positive_number("cache_limit", self.cache_limit)
        if self.cache_dir is not None:
            object.__setattr__(self, "cache_dir", str(self.cache_dir))

    @classmethod
    def from_keys(cls, keys: Mapping[str, Any]) -> Self:
        return cls(**{key: keys[key] for key in OPTION_KEYS if key in keys})

    def to_keys(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if value is not None}


OPTION_KEYS = tuple(option.name for option in fields(Options))
TEMPORAL_KEYS = WINDOW_KEYS + OPTION_KEYS


def label_steps(value: Any) -> tuple[int, int]:
    """`label_step` for training and for validation."""
    train, val = value if isinstance(value, (list, tuple)) and len(value) == 2 else (value, value)
    return whole_number("label_step", train), whole_number("label_step", val)


def listed(value: Any) -> list[Any]:
    """A list, a single value, or the text that the command line leaves of [ball,far drone], as a list."""
    if isinstance(value, str):
        words = (word.strip().strip("'\"") for word in value.strip().removeprefix("[").removesuffix("]").split(","))
        return [int(word) if word.isdecimal() else word for word in words if word]
    return list(value) if isinstance(value, (list, tuple)) else [value]


def window_keys(keys: Mapping[str, Any]) -> dict[str, Any]:
    return {key: keys[key] for key in WINDOW_KEYS if key in keys}


def split_keys(arguments: Mapping[str, Any] | None) -> tuple[dict[str, Any], dict[str, Any]]:
    """Check the temporal keys among `arguments`, and return them apart from the stock ones."""
    arguments = arguments or {}
    temporal = {key: arguments[key] for key in TEMPORAL_KEYS if arguments.get(key) is not None}
    stock = {key: value for key, value in arguments.items() if key not in TEMPORAL_KEYS}
    if temporal.get("crop") in (False, "off"):
        del temporal["crop"]
    for key in stock.keys() - DEFAULT_CFG_DICT.keys() - {"save_dir"}:
        if (match := closest(key, [*DEFAULT_CFG_DICT, *TEMPORAL_KEYS])) in TEMPORAL_KEYS:
            raise TemporalError(f"'{key}' is not a key. Did you mean '{match}'?")  # stock suggests its own keys
    if temporal:
        Window.from_keys({**temporal, "step": 1} if temporal.get("step") == "auto" else temporal)
        Options.from_keys(temporal)
    return temporal, stock


def check_arguments(arguments: Mapping[str, Any]) -> None:
    """Refuse a wrong key or value now, rather than when stock comes to it."""
    stock = split_keys(arguments)[1]
    try:
        get_cfg(overrides=stock)
    except (TypeError, ValueError) as error:
        raise TemporalError(str(error)) from error


def override(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`changes` laid over `base`. One way of spelling the window replaces the other."""
    given = {key for key, value in changes.items() if value is not None}
    replaced = {"frames", "step"} if "offsets" in given else {"offsets"} if {"frames", "step"} & given else ()
    return {**{key: value for key, value in base.items() if key not in replaced}, **changes}


def with_cfg(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """`arguments` laid over the keys of the file or shipped recipe that their `cfg` names."""
    if not arguments.get("cfg"):
        return {key: value for key, value in arguments.items() if key != "cfg"}
    merged = override(YAML.load(check_yaml(find_cfg(arguments["cfg"], "recipes"))), arguments)
    del merged["cfg"]
    return merged


def refuse_tiles(args: Any) -> None:
    if args.tile:
        raise TemporalError(
            "tile cannot cut up a window of frames. Leave tile out. For small objects, give the video's own width as "
            "imgsz, and train with crop."
        )
