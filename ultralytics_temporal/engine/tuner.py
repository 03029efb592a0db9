"""Ultralytics' search over hyperparameters, with `frames` and `step` among them.

Stock's loop trains each trial with the stock command, which knows no window. This one keeps its mutation and files.
"""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ultralytics.engine.tuner import Tuner
from ultralytics.utils import LOGGER, YAML
from ultralytics.utils.plotting import plot_tune_results

from ..errors import TemporalError
from ..keys import split_keys
from ..window import Window

WINDOW_SPACE = {"frames": (2, 7), "step": (1, 6)}


class TemporalTuner(Tuner):
    """Args:
    train: Trains a fresh copy of the model with the given arguments, and returns its metrics.
    """

    def __init__(self, args: dict[str, Any], model: Any, stored: Window | None, train: Callable[..., Any]) -> None:
        space = args.pop("space", None)
        self.keys, stock = split_keys(args)
        if stock.get("mongodb_uri") or isinstance(stock.get("data"), (list, tuple)):
            raise TemporalError("With a window, tune runs on one machine and one data set. Give one data YAML.")
        super().__init__({**stock, "space": space}, model=model)
        self._train = train
        start = Window.from_keys({key: value for key, value in self.keys.items() if value != "auto"}, stored)
        if not space and "offsets" not in self.keys:  # a key that is given stays as it is
            fixed = {*self.keys, "frames"} if start.fusion == "superframe" else self.keys
            self.space |= {key: bounds for key, bounds in WINDOW_SPACE.items() if key not in fixed}
        self._stock = vars(self.args).copy()
        self.args.frames, self.args.step = len(start), start.step  # where the search starts

    def _constrain(self, hyp: dict[str, float]) -> dict[str, float]:
        hyp = super()._constrain(hyp)
        return {key: round(value) if key in WINDOW_SPACE else value for key, value in hyp.items()}

    def __call__(self, iterations: int = 300, cleanup: bool = True) -> None:
        self.tune_dir.mkdir(parents=True, exist_ok=True)
        for iteration in range(len(self._load_local_results()) + 1, iterations + 1):
            trial, folder = self._mutate(), self.tune_dir / f"trial{iteration}"
            LOGGER.info(f"{self.prefix}Starting iteration {iteration}/{iterations} with hyperparameters: {trial}")
            scores = self._train(**self._stock | self.keys | trial | {"save_dir": str(folder)}).results_dict
            name = Path(str(self.args.data)).stem
            if all(scores["fitness"] > result["fitness"] for result in self._load_local_results()):
                shutil.copytree(folder / "weights", self.tune_dir / "weights", dirs_exist_ok=True)
                header = f"# Best fitness {scores['fitness']:.5f}, at iteration {iteration}\n"
                YAML.save(self.tune_dir / "best_hyperparameters.yaml", self.keys | trial, header)
            self._save_local_result(self._result_record(iteration, scores["fitness"], trial, {name: scores}))
            plot_tune_results(str(self.tune_file))
            if cleanup:
                shutil.rmtree(folder)
        LOGGER.info(f"{self.prefix}Results saved to {self.tune_dir}")
