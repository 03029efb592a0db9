"""`benchmark`: the score and speed of a model in each export format. Stock's reloads each file without its window."""

from collections.abc import Callable
from typing import Any

from ultralytics.cfg import TASK2METRIC
from ultralytics.engine.exporter import export_formats
from ultralytics.utils import LOGGER, Polars
from ultralytics.utils.files import file_size

from ..errors import TemporalError, did_you_mean
from .exporter import UnfitFormatError

_SHARED_KEYS = ("imgsz", "device", "quantize", "nms")


def benchmark(model: Any, load: Callable[[str], Any], data: Any, only: str, verbose: Any, **kwargs: Any) -> Any:
    """Return stock's table. As there, `verbose` raises what a format fails with, and a float is a floor for scores."""
    formats = export_formats()
    if only and only not in formats["Argument"]:
        raise TemporalError(f"format={only} is unknown.{did_you_mean(only, formats['Argument'])}")
    metric, rows = TASK2METRIC[model.task], []
    shared = {key: kwargs.pop(key) for key in _SHARED_KEYS if key in kwargs}
    for title, name, accepted in zip(formats["Format"], formats["Argument"], formats["Arguments"], strict=True):
        if only not in ("", name):
            continue
        file, status, figures = None, "❌", [None] * 3
        try:
            options = {key: value for key, value in {**kwargs, "data": data}.items() if key in accepted}
            file = model.ckpt_path if name == "-" else model.export(format=name, **shared, **options)
            status = "❎"
            loaded = model if name == "-" else load(file)
            scores = loaded.val(**kwargs | shared | {"data": data, "batch": 1, "rect": False, "plots": False})
            milliseconds = scores.speed["inference"]
            status, figures = "✅", [scores.results_dict[metric], milliseconds, 1000 / milliseconds]
        except Exception as error:  # most formats need a package or a device that is not here
            unsupported = isinstance(error, (AssertionError, UnfitFormatError))
            if not unsupported and (verbose or isinstance(error, TemporalError)):
                raise
            LOGGER.error(f"Benchmark failure for {title}: {error}")
        rows.append([title, status, round(file_size(file), 1), *(value and round(value, 4) for value in figures)])
        if isinstance(verbose, float) and figures[0] is not None and figures[0] <= verbose:
            raise AssertionError(f"Benchmark failure: {title} scores {figures[0]:.4f}, under the floor of {verbose}")

    columns = [" ", "Format", "Status❔", "Size (MB)", metric, "Inference time (ms/im)", "FPS"]
    cells = (["-" if value is None else str(value) for value in (number, *row)] for number, row in enumerate(rows, 1))
    table = Polars(dict(zip(columns, row, strict=True)) for row in cells)
    LOGGER.info(f"\n✅ scored, ❎ exported but not scored, ❌ not exported\n{table._format()}")
    return table
