"""Training for the page, in a process of its own, so that labelling goes on meanwhile and a run can be stopped."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..data.advice import advised_keys
from ..data.corpus import Corpus
from ..errors import TemporalError
from ..keys import Options, override, window_keys, with_cfg
from ..model import YOLO
from ..window import WINDOW_KEYS

# A round of minutes, whether there are fifty labels or fifty thousand.
_SHORT_RUN = {"samples": 6400, "epochs": 10, "nbs": 16, "warmup_epochs": 0.5, "close_mosaic": 0, "step": "auto"}
_SHORT_RUN |= {"val": False, "plots": False}
_AROUND_AN_ACTION = {"offsets": [-3, -1, 0, 1, 3]}  # the frame before a touch is labelled too, and must see it coming


class Training:
    """One run in `folder`.

    Args:
        arguments: Those of `train`, over defaults that suit the labels.
        actions: Whether the labels mark actions.
        on_trained: Is given the weights, before the run counts as finished.
    """

    def __init__(
        self, folder: Path, arguments: dict[str, Any], actions: bool, on_trained: Callable[[Path], None]
    ) -> None:
        self._folder, self._on_trained = folder, on_trained
        self._state: dict[str, Any] = {"progress": 0.0, "score": None, "error": None}
        folder.mkdir(parents=True)
        job = {"arguments": {**arguments, "save_dir": folder.absolute()}, "actions": actions}
        with (folder / "train.log").open("wb") as log:
            command = [sys.executable, "-m", __name__, json.dumps(job, default=str)]
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log)
        self._stopped = False
        self._watcher = threading.Thread(target=self._watch, name="training")
        self._watcher.start()

    @property
    def status(self) -> dict[str, Any]:
        return {"running": self._watcher.is_alive(), **self._state}

    def stop(self) -> None:
        self._stopped = True
        self._process.terminate()
        self._watcher.join()

    def _watch(self) -> None:
        for line in self._process.stdout or ():
            if line.startswith(b'{"'):  # importing Ultralytics may print before the output is taken over
                self._state |= (report := json.loads(line))
                if report.keys() & {"score", "error"}:
                    break
        self._process.wait()
        try:
            if self._state["score"] is not None:
                self._on_trained(self._folder / "weights" / "best.pt")
            elif not self._state["error"] and not self._stopped:
                self._state["error"] = f"Training failed. {self._folder / 'train.log'} has the details."
        except (OSError, TemporalError) as error:
            self._state["error"] = str(error)


def _train(report: Callable[..., None], arguments: dict[str, Any], actions: bool) -> None:
    model = YOLO(arguments.pop("model"))
    corpus = Corpus.load(arguments["data"], Options(cache_dir=arguments.get("cache_dir")))
    advised = {} if arguments.get("cfg") else with_cfg(advised_keys(corpus))
    defaults, arguments = override(_SHORT_RUN | advised, _AROUND_AN_ACTION if actions else {}), with_cfg(arguments)
    if model.window or window_keys(arguments):
        defaults = {key: value for key, value in defaults.items() if key not in WINDOW_KEYS}
    batches = 0

    def count_batch(trainer: Any) -> None:
        nonlocal batches
        batches += 1
        report(progress=batches / (trainer.epochs * len(trainer.train_loader)))

    model.add_callback("on_train_batch_end", count_batch)
    report(score=float(model.train(**defaults | arguments).box.map50))


def _exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # returns when the server's end of the pipe closes
    os._exit(1)


def _main() -> None:
    """Report on standard output, a JSON object a line. All else that is printed goes to standard error."""
    reports = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    threading.Thread(target=_exit_with_parent, daemon=True).start()

    def report(**fields: Any) -> None:
        print(json.dumps(fields), file=reports, flush=True)

    try:
        _train(report, **json.loads(sys.argv[1]))
    except (TemporalError, FileNotFoundError, ConnectionError) as error:
        report(error=str(error))


if __name__ == "__main__":
    _main()
