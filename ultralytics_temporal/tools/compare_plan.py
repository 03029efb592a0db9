"""What `compare` trains: arms that differ in their window and share everything else."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any, Self

from ..errors import TemporalError, is_whole, whole_number
from ..keys import check_arguments, listed, override, split_keys, with_cfg
from ..window import WINDOW_KEYS

DEFAULT_SEEDS = 3
BASELINE = {"one frame": {"frames": 1}}
DEFAULT_ARMS: dict[str, Mapping[str, Any]] = {
    **BASELINE,
    "motion": {"fusion": "motion", "step": "auto"},
    "early": {"fusion": "early", "step": "auto"},
    "superframe": {"fusion": "superframe", "step": "auto"},
}
_ARM_NAME = re.compile(r"\w[\w .,=\[\]()+-]*")  # safe as a folder, a Markdown cell and a spreadsheet cell


@dataclass(frozen=True)
class Arm:
    """One row of the comparison. Of several `rates`, the one that scores best on the first seed is used."""

    name: str
    arguments: dict[str, Any]
    rates: list[float | None]

    @property
    def folder(self) -> str:
        return re.sub(r"[^\w-]+", "_", self.name).strip("_").lower()


@dataclass(frozen=True)
class Plan:
    arms: list[Arm]
    seeds: list[int]

    @classmethod
    def from_arguments(cls, arguments: Mapping[str, Any]) -> Self:
        """Read `arms`, or else cross the window keys that are lists, and check every arm before any is trained."""
        shared = dict(arguments)
        seeds, arms = _seeds(shared.pop("seeds", DEFAULT_SEEDS)), shared.pop("arms", None)
        if "seed" in shared:
            raise TemporalError("compare takes seeds, not seed. Give a count, as seeds=3, or a list, as seeds=[0,1].")
        if arms is None:
            arms = _grid({key: shared.pop(key) for key in WINDOW_KEYS if key in shared})
        if not arms or not isinstance(arms, Mapping) or not all(isinstance(keys, Mapping) for keys in arms.values()):
            raise TemporalError(
                "arms must map names to keys, as in: arms: {one frame: {frames: 1}, three: {frames: 3}}"
            )
        plan = cls([_arm(str(name), override(shared, with_cfg(keys))) for name, keys in arms.items()], seeds)
        if len({arm.folder for arm in plan.arms}) < len(plan.arms):
            raise TemporalError("Two arms have names that differ only in case or punctuation. Rename one.")
        return plan


def _seeds(seeds: Any) -> list[int]:
    if is_whole(seeds) or not isinstance(seeds, (list, tuple)) or not seeds:
        return list(range(whole_number("seeds", seeds)))
    return list(dict.fromkeys(whole_number("seeds", seed, minimum=0) for seed in seeds))


def _grid(keys: Mapping[str, Any]) -> Mapping[str, Mapping[str, Any]]:
    if not keys:
        return DEFAULT_ARMS
    arms: dict[str, Mapping[str, Any]] = dict(BASELINE)
    for values in product(*(_choices(key, value) for key, value in keys.items())):
        arm = dict(zip(keys, values, strict=True))
        if arm.get("frames") != 1 and (arm.get("fusion") != "superframe" or arm.get("frames", 3) == 3):
            arms[" ".join(f"{key}={value}".replace(" ", "") for key, value in arm.items())] = arm
    return arms


def _choices(key: str, value: Any) -> list[Any]:
    if isinstance(value, str) and value.startswith("["):  # the command line leaves [motion,early] as text
        return listed(value)
    several = isinstance(value, (list, tuple)) and (key != "offsets" or not all(map(is_whole, value)))
    return list(value) if several else [value]


def _arm(name: str, arguments: dict[str, Any]) -> Arm:
    if not _ARM_NAME.fullmatch(name):
        raise TemporalError(f"The arm '{name}' must start with a letter or digit, and hold only those and .,=[]()+-")
    if not arguments.get("data"):
        raise TemporalError("compare needs data. Give data=clips.yaml.")
    rates = _choices("lr0", arguments.pop("lr0", None))
    if len(rates) > 1 and arguments.get("optimizer", "auto") == "auto":
        raise TemporalError(f"optimizer=auto ignores lr0={rates}. Name the optimizer, as optimizer=AdamW.")
    keys, stock = split_keys(arguments)
    for rate in rates:
        try:
            check_arguments(stock | ({} if rate is None else {"lr0": rate}))
        except TemporalError as error:
            raise TemporalError(f"The arm '{name}': {error}") from error
    return Arm(name, {"model": "yolo26n.pt", **stock, **keys}, rates)
