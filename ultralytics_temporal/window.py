"""The window: which frames the network sees around a target frame, and how they are fused."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from .errors import TemporalError, is_whole, one_of, positive_number, whole_number

WINDOW_KEYS = ("frames", "step", "offsets", "fusion", "gray")
FUSIONS = ("motion", "early", "grouped", "superframe")
DEFAULT_FRAMES = 3
MAX_FRAMES = 32
MAX_OFFSET = 1000  # prediction keeps every frame of the span in memory
RATE_TOLERANCE = 1.5
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Window:
    """Frames relative to a target frame, in channel order.

    Attributes:
        offsets: Distances from the target in source frames. Holds 0; positive values look ahead.
        fusion: How the first layers combine the frames.
        gray: One channel a frame instead of three.
        fps: The frame rate at which `offsets` are counted, if known.
    """

    offsets: tuple[int, ...]
    fusion: str = "motion"
    gray: bool = False
    fps: float | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "offsets", _checked_offsets(self.offsets))
        one_of("fusion", self.fusion, FUSIONS)
        if not isinstance(self.gray, bool):
            raise TemporalError(f"gray={self.gray!r} is not possible. Use gray=True or gray=False.")
        if self.fusion == "superframe":
            if len(self) != 3:
                raise TemporalError(
                    f"fusion=superframe puts three grey frames in R, G and B, but the window has {len(self)}. "
                    "Use three frames, or fusion=motion gray=True."
                )
            object.__setattr__(self, "gray", True)
        if self.fps is not None:
            positive_number("fps", self.fps)

    @classmethod
    def from_keys(cls, keys: Mapping[str, Any], base: Window | None = None) -> Self:
        """The window that a user's keys describe. What they leave out comes from `base`, or else the defaults."""
        base = base or cls(_spaced(DEFAULT_FRAMES, 1, "motion"))
        fusion = keys.get("fusion", base.fusion)
        gray = keys.get("gray", base.gray and base.fusion != "superframe")
        spacing = [key for key in ("frames", "step") if key in keys]
        if "offsets" in keys:
            if spacing:
                raise TemporalError(
                    f"offsets={keys['offsets']} spells the window out, so {spacing[0]}= cannot stand beside it. "
                    "Give offsets alone, or frames and step."
                )
            offsets = keys["offsets"]
        elif spacing or base.offsets == _spaced(len(base), base.step, base.fusion):
            frames = keys.get("frames", 3 if fusion == "superframe" else len(base))
            step = whole_number("step", keys.get("step", base.step))
            offsets = _spaced(whole_number("frames", frames, maximum=MAX_FRAMES), step, fusion)
        else:
            offsets = base.offsets
        return cls(offsets, fusion, gray, base.fps)

    @classmethod
    def from_metadata(cls, metadata: Any, source: str) -> Self:
        """Read what `to_metadata` stored in the model file `source`."""
        try:
            version = metadata["version"]
            if version <= FORMAT_VERSION:
                return cls(metadata["offsets"], metadata["fusion"], metadata["gray"], metadata["fps"])
        except (KeyError, TypeError, TemporalError) as error:
            raise TemporalError(
                f"{source} holds a window that cannot be read ({metadata!r}). Use the file as training wrote it."
            ) from error
        raise TemporalError(
            f"{source} holds a window of format version {version}, and this release reads up to {FORMAT_VERSION}. "
            "Upgrade ultralytics_temporal."
        )

    def to_metadata(self) -> dict[str, Any]:
        """The window as plain data."""
        return {"version": FORMAT_VERSION, **self.to_keys(), "fps": self.fps}

    def to_keys(self) -> dict[str, Any]:
        return {"offsets": list(self.offsets), "fusion": self.fusion, "gray": self.gray}

    def __len__(self) -> int:
        return len(self.offsets)

    def __str__(self) -> str:
        offsets = ",".join(map(str, self.offsets))
        gray = " gray=True" if self.gray and self.fusion != "superframe" else ""
        return f"offsets=[{offsets}] fusion={self.fusion}{gray}"

    @property
    def target(self) -> int:
        """The position of the target frame among the frames."""
        return self.offsets.index(0)

    @property
    def step(self) -> int:
        """The distance from the target to its nearest neighbour."""
        return min((abs(offset) for offset in self.offsets if offset), default=1)

    @property
    def lookahead(self) -> int:
        return max(self.offsets)

    @property
    def lookback(self) -> int:
        return -min(self.offsets)

    @property
    def frame_channels(self) -> int:
        return 1 if self.gray else 3

    @property
    def channels(self) -> int:
        return len(self) * self.frame_channels

    def frame_numbers(self, target: int, first: int, last: int) -> list[int]:
        """The frames seen for frame `target` of a clip that runs from `first` to `last`, whose ends repeat."""
        return [min(max(target + offset, first), last) for offset in self.offsets]

    def at_rate(self, fps: float | None) -> Window:
        """The window of the same duration in a clip of rate `fps`. Near or unknown rates change nothing."""
        if not fps or not self.fps or max(fps / self.fps, self.fps / fps) < RATE_TOLERANCE - 1e-6:
            return self
        scaled = {0: 0}
        for sign in (-1, 1):
            previous = 0
            for distance in self.distances(sign):
                previous = max(int(distance * fps / self.fps + 0.5), previous + 1)
                scaled[sign * distance] = sign * previous
        return replace(self, offsets=tuple(scaled[offset] for offset in self.offsets), fps=fps)

    def counted_at(self, fps: float | None) -> Window:
        """The same offsets, declared to count frames at the rate `fps` if that is known."""
        return replace(self, fps=fps or self.fps)

    def distances(self, sign: int) -> list[int]:
        """How far the frames before (`sign` -1) or after (+1) the target lie from it, nearest first."""
        return sorted(sign * offset for offset in self.offsets if sign * offset > 0)


def _spaced(frames: int, step: int, fusion: str) -> tuple[int, ...]:
    last = 1 if fusion == "superframe" and frames > 1 else 0
    return tuple(step * position for position in range(last - frames + 1, last + 1))


def _checked_offsets(offsets: Any) -> tuple[int, ...]:
    if not isinstance(offsets, (list, tuple)) or not all(map(is_whole, offsets)):
        raise TemporalError(f"offsets={offsets!r} is not a list of whole numbers. Write it as offsets=[-2,-1,0].")
    if len(offsets) > MAX_FRAMES:
        raise TemporalError(f"offsets has {len(offsets)} frames. Use at most {MAX_FRAMES}, spaced wider if need be.")
    if 0 not in offsets:
        raise TemporalError(f"offsets={list(offsets)} lacks 0, the target frame that the labels belong to. Add 0.")
    if len(set(offsets)) < len(offsets):
        raise TemporalError(f"offsets={list(offsets)} repeats a frame. Give each offset once.")
    if max(map(abs, offsets)) > MAX_OFFSET:
        raise TemporalError(f"offsets={list(offsets)} reaches too far. Stay within {MAX_OFFSET} frames of the target.")
    return tuple(map(int, offsets))


SINGLE_FRAME = Window((0,))
