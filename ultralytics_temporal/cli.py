"""`yolo-temporal`: the grammar, modes and keys of `yolo`, with the temporal keys and the modes of `tools`."""

import inspect
import re
import sys
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ultralytics.cfg import MODES, TASK2MODEL, TASKS, entrypoint, merge_equals_args, parse_key_value_pair
from ultralytics.utils import DEFAULT_CFG_DICT, LOGGER

import ultralytics_temporal

from .errors import TemporalError, closest, did_you_mean
from .keys import TEMPORAL_KEYS, check_arguments, split_keys, with_cfg

TOOLS = ("demo", "compare", "explain", "check", "link", "superframes", "label", "events", "cache")
HELP = """\
yolo-temporal [TASK] MODE KEY=VALUE ...    takes every mode and key of yolo, and these:

  frames=3 step=1     the window: how many frames, ending at the target, and how far apart (or step=auto)
  offsets=[-6,-1,0]   the window spelled out; positive values look ahead
  fusion=motion       motion, early, grouped or superframe
  gray=True           one channel a frame
  crop=160            train on squares of this size, cut at the scale of imgsz
  samples=16000       the training budget, spread evenly over the epochs
  cfg=small-fast.yaml a shipped recipe (or crowd.yaml), or a file of your own

  yolo-temporal demo                                                see it work, with no download
  yolo-temporal train model=yolo26n.pt data=clips.yaml frames=3     train on videos or numbered images
  yolo-temporal predict model=best.pt source=match.mp4              the checkpoint knows its window
  yolo-temporal compare model=yolo26n.pt data=clips.yaml            does time help on this data?
  yolo-temporal check data=clips.yaml                               a report on the data, before training
  yolo-temporal link data=stills.yaml videos=DIR                    give labelled stills their video back
  yolo-temporal label source=match.mp4 names=[ball]                 label in the browser, with a model's help
  yolo-temporal events model=best.pt source=match.mp4               detections of an action as timed events
  yolo-temporal export model=best.pt format=onnx                    format=stock gives a single-frame .pt
  yolo-temporal explain model=best.pt source=match.mp4 at=[120]     where it looks, and at which frames
  yolo-temporal superframes data=clips.yaml                         or source=match.mp4, for other tools
  yolo-temporal cache [clear]                                       the size of the frame cache
"""
_STOCK_COMMANDS = {"checks", "settings", "cfg", "copy-cfg", "solutions", "login", "logout"}
_OTHER_FAMILIES = re.compile(r"fastsam|sam_|sam2|sam3|mobile_sam|yolo_nas|-world|yoloe")
_FLAGS = {"gray", "clear", "save_clips", "half", "int8", "end2end", "nms"} | {
    k for k, v in DEFAULT_CFG_DICT.items() if isinstance(v, bool)
}


def main(argv: Sequence[str] | None = None) -> None:
    """Run a command. Bad input ends it with a message and exit status 1, not a traceback."""
    try:
        _run(list(sys.argv[1:] if argv is None else argv))
    except (TemporalError, FileNotFoundError, SyntaxError) as error:  # stock raises the last for unknown keys
        sys.exit(f"Error: {error}")


def _run(words: list[str]) -> None:
    commands = {word.lstrip("-").lower() for word in words}
    if not words or commands & {"help", "h"}:
        print(HELP)
    elif commands & {"version", "v"}:
        print(ultralytics_temporal.__version__)
    elif commands & _STOCK_COMMANDS:
        _run_stock(words)
    elif (arguments := _parse(words)).get("mode") in TOOLS:
        _run_tool(arguments.pop("mode"), arguments)
    else:
        _run_model(with_cfg(arguments), words)


def _parse(words: list[str]) -> dict[str, Any]:
    arguments: dict[str, Any] = {}
    for word in merge_equals_args(words):
        word = word.removeprefix("--").removesuffix(",")
        if word.partition("=")[2].strip():
            arguments.update([parse_key_value_pair(word)])
        elif word in TASKS:
            arguments["task"] = word
        elif word in MODES or (word in TOOLS and "mode" not in arguments):
            arguments["mode"] = word
        elif word in _FLAGS:
            arguments[word] = True
        elif (key := word.rstrip("= ")) in DEFAULT_CFG_DICT or key in TEMPORAL_KEYS:
            raise TemporalError(f"'{key}' needs a value. Write {key}=VALUE.")
        else:
            suggestion = did_you_mean(word, [*MODES, *TOOLS, *TASKS, *TEMPORAL_KEYS, *DEFAULT_CFG_DICT])
            raise TemporalError(
                f"'{word}' is not a mode, a task or a key.{suggestion} 'yolo-temporal help' lists them."
            )
    return arguments


def _run_tool(name: str, arguments: dict[str, Any]) -> None:
    tool = getattr(ultralytics_temporal, name)
    arguments.pop("task", None)
    parameters = inspect.signature(tool).parameters
    own = [key for key, parameter in parameters.items() if parameter.kind is not parameter.VAR_KEYWORD]
    passes_on = len(own) < len(parameters)
    for key in arguments.keys() - {*own, *((*DEFAULT_CFG_DICT, *TEMPORAL_KEYS) if passes_on else ())}:
        if not passes_on or closest(key, own, cutoff=0.8):  # the rest are checked where they are passed to
            raise TemporalError(f"{name} has no key '{key}'.{did_you_mean(key, own)} It takes {', '.join(own)}.")
    if getattr(tool(**arguments), "faults", None):
        sys.exit(1)


def _run_model(arguments: dict[str, Any], words: list[str]) -> None:
    check_arguments(arguments)
    mode, task = arguments.pop("mode", None), arguments.pop("task", None)
    if mode not in MODES:
        raise TemporalError(f"The command needs a mode: one of {', '.join([*sorted(MODES), *TOOLS])}.")
    if not (file := arguments.pop("model", None)):
        file = TASK2MODEL.get(task, TASK2MODEL["detect"])
        LOGGER.warning(f"'model' argument is missing. Using default 'model={file}'.")
    if _OTHER_FAMILIES.search(Path(file).stem.lower()):
        if keys := split_keys(arguments)[0]:
            raise TemporalError(f"{file} cannot take '{next(iter(keys))}': windows work with YOLO and RT-DETR models.")
        _run_stock(words)
        return
    model = ultralytics_temporal.YOLO(file, task=task)
    if mode in ("predict", "track"):
        deque(getattr(model, mode)(**{"save": True, **arguments, "stream": True}), maxlen=0)  # results are not kept
    else:
        getattr(model, mode)(**arguments)


def _run_stock(words: list[str]) -> None:
    sys.argv[:] = ["yolo", *words]  # stock reads its arguments, and whether to save results, from here
    entrypoint()
