"""`yolo-temporal compare`: does time help on this data, and which window is best?"""

import hashlib
import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import cycle, islice
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Self

from ultralytics.cfg import get_save_dir
from ultralytics.utils import LOGGER

from ..data.corpus import Corpus
from ..errors import TemporalError
from ..files import find_cfg, write_text
from ..keys import Options, with_cfg
from ..model import YOLO
from ..nn.cost import parameters_and_gflops
from .compare_plan import Arm, Plan
from .compare_report import ArmResult, Comparison

_MACHINE_KEYS = ("device", "workers", "cache_dir", "cache_limit")  # may change between sittings
_WARM_UP_FRAMES, _TIMED_FRAMES = 5, 40


def compare(data: str | Path | None = None, model: str | Path | None = None, **kwargs: Any) -> Comparison:
    """Train a single-frame baseline and several windows at one budget over several seeds, and report on them.

    The same call again takes up where an interrupted one stopped. `docs/compare.md` has the details.

    Args:
        **kwargs: Arguments of `train`, shared by all arms, where window keys and `lr0` may be lists. Also `seeds`,
            `arms`, and `cfg`, a file with any of these.
    """
    given = {key: str(value) for key, value in (("data", data), ("model", model)) if value}
    arguments = with_cfg(given | kwargs | {"cfg": find_cfg(kwargs.get("cfg"), "compare")})
    where = {"project": arguments.pop("project", None), "name": arguments.pop("name", None)}
    plan = Plan.from_arguments(arguments)
    folder = get_save_dir(SimpleNamespace(**where, task="detect", mode="compare", exist_ok=True))
    corpus_of = cache(Corpus.load)
    trained = [_train_arm(arm, plan.seeds, folder, corpus_of) for arm in plan.arms]
    # Timed together at the end, so that all arms meet the same machine.
    comparison = Comparison(
        [_result(arm, runs, corpus_of) for arm, runs in zip(plan.arms, trained, strict=True)], folder
    )
    comparison.save()
    LOGGER.info(f"\n{comparison}The table and the plot are in {folder}")
    return comparison


@dataclass(frozen=True)
class _Run:
    """One training run, whose folder says what it was started with and, once it has finished, what it scored."""

    folder: Path
    arguments: dict[str, Any]
    scores: dict[str, float]

    @classmethod
    def finish(cls, folder: Path, arguments: dict[str, Any], labels: str) -> Self:
        record = folder / "compare.json"
        settings = {key: value for key, value in arguments.items() if key not in _MACHINE_KEYS}
        settings = json.loads(json.dumps({**settings, "the labels": labels}, default=str))
        saved = json.loads(record.read_text(encoding="utf-8")) if record.is_file() else {"settings": settings}
        if changed := sorted(
            key for key in settings | saved["settings"] if settings.get(key) != saved["settings"].get(key)
        ):
            raise TemporalError(
                f"{folder} holds a run that differs in {', '.join(changed)}. "
                "Give this comparison a folder of its own with name=, or delete that one."
            )
        if "scores" not in saved:
            write_text(record, json.dumps(saved, indent=2))
            saved["scores"] = _scores(_train(folder, arguments))
            write_text(record, json.dumps(saved, indent=2))
        return cls(folder, arguments, saved["scores"])


def _train_arm(arm: Arm, seeds: list[int], folder: Path, corpus_of: Callable[..., Corpus]) -> list[_Run]:
    labels = _labels_digest(_corpus(arm, corpus_of))

    def run(rate: float | None, seed: int) -> _Run:
        name = f"seed{seed}" if rate is None else f"lr{rate:g}-seed{seed}"
        arguments = {**arm.arguments, "seed": seed} | ({} if rate is None else {"lr0": rate})
        LOGGER.info(f"compare: {arm.name}, {name}")
        return _Run.finish(folder / arm.folder / name, arguments, labels)

    first = max((run(rate, seeds[0]) for rate in arm.rates), key=lambda tried: tried.scores["mAP50"])
    return [first, *(run(first.arguments.get("lr0"), seed) for seed in seeds[1:])]


def _train(folder: Path, arguments: dict[str, Any]) -> Any:
    """Start a run, or resume it, and return its metrics."""
    arguments = dict(arguments)
    start, last = arguments.pop("model"), folder / "weights" / "last.pt"
    if not last.is_file():
        return YOLO(start).train(**arguments, save_dir=str(folder))
    model = YOLO(last)
    machine = {key: arguments[key] for key in _MACHINE_KEYS if key in arguments}
    if 0 <= model.ckpt["epoch"] < model.ckpt["train_args"]["epochs"] - 1:
        return model.train(resume=True, save_dir=str(folder), **machine)
    return YOLO(folder / "weights" / "best.pt").val(**arguments | {"rect": True}, save_dir=str(folder))


def _scores(metrics: Any) -> dict[str, float]:
    scores = dict(zip(("P", "R", "mAP50", "mAP50-95"), map(float, metrics.box.mean_results()), strict=True))
    return scores | ({"F1": metrics.points.f1} if getattr(metrics, "points", None) else {})


def _result(arm: Arm, runs: list[_Run], corpus_of: Callable[..., Corpus]) -> ArmResult:
    weights = max(runs, key=lambda run: run.scores["mAP50"]).folder / "weights" / "best.pt"
    model = YOLO(weights)
    parameters, gflops = parameters_and_gflops(model.model, model.overrides["imgsz"])
    fps = _fps(model, _corpus(arm, corpus_of), arm.arguments.get("device"))
    scores = {metric: [run.scores[metric] for run in runs] for metric in runs[0].scores}
    window = str(model.window) if model.window and len(model.window) > 1 else "offsets=[0]"
    return ArmResult(arm.name, window, runs[0].arguments.get("lr0"), scores, parameters, gflops, fps, weights)


def _fps(model: YOLO, corpus: Corpus, device: Any) -> float:
    """Frames a second through a feed, from decoded frames of a validation clip to their results."""
    clip = corpus.clips("val")[0].clip
    frames = cycle(list(clip.read(clip.numbers[: _WARM_UP_FRAMES + _TIMED_FRAMES])))
    feed = model.feed(device=device, verbose=False)
    while len([result for frame in islice(frames, _WARM_UP_FRAMES) for result in feed.push(frame)]) < _WARM_UP_FRAMES:
        pass  # until a look-ahead window has filled
    start = time.perf_counter()
    for frame in islice(frames, _TIMED_FRAMES):
        feed.push(frame)
    return _TIMED_FRAMES / (time.perf_counter() - start)


def _corpus(arm: Arm, corpus_of: Callable[..., Corpus]) -> Corpus:
    return corpus_of(
        str(arm.arguments["data"]),
        Options(cache_dir=arm.arguments.get("cache_dir")),
        arm.arguments.get("single_cls", False),
    )


def _labels_digest(corpus: Corpus) -> str:
    digest = hashlib.sha256()
    for split in ("train", "val"):
        for labelled in corpus.clips(split):
            for number, boxes in labelled.labels.frames.items():
                digest.update(f"{split} {number}".encode() + boxes.tobytes())
    return digest.hexdigest()[:16]
