"""Readers take a document's structure for granted. What they trip over is reported here."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import TemporalError


@contextmanager
def reported(path: Path, fix: str = "Export it again") -> Iterator[None]:
    try:
        yield
    except TemporalError:
        raise
    except json.JSONDecodeError as error:
        raise TemporalError(f"{path}, line {error.lineno}: not JSON ({error.msg}). {fix}.") from error
    except (KeyError, IndexError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        if isinstance(error, TypeError) and ("'str'" in cause or ") to str" in cause):
            cause = "it has text, such as a number in quotes, where something else belongs"
        raise TemporalError(f"{path} is not as its tool writes it: {cause}. {fix}.") from error
