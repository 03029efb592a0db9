"""The one error that bad input raises, and the checks of single values that raise it."""

import math
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any


class TemporalError(ValueError):
    """Bad input. The message names the file or key, the cause and the fix; the command line prints only that."""


def closest(word: Any, choices: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The choice that `word` is most likely a misspelling of."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    matches = get_close_matches(str(word).lower(), by_lower_case, n=1, cutoff=cutoff)
    return by_lower_case[matches[0]] if matches else None


def did_you_mean(word: Any, choices: Iterable[str]) -> str:
    """A sentence that suggests the closest choice, or nothing."""
    match = closest(word, choices)
    return f" Did you mean '{match}'?" if match else ""


def is_whole(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def whole_number(key: str, value: Any, minimum: int = 1, maximum: float = math.inf) -> int:
    if not is_whole(value) or not minimum <= value <= maximum:
        allowed = f"of at least {minimum}" if maximum == math.inf else f"from {minimum} to {maximum}"
        raise _not_a_number(key, value, f"a whole number {allowed}")
    return int(value)


def positive_number(key: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise _not_a_number(key, value, "a number above 0")
    return float(value)


def _not_a_number(key: str, value: Any, wanted: str) -> TemporalError:
    spelling = ", in digits and without quotes" if isinstance(value, str) else ""
    return TemporalError(f"{key}={value!r} is not possible. Use {wanted}{spelling}.")


def one_of(key: str, value: Any, choices: Sequence[str]) -> str:
    if value not in choices:
        raise TemporalError(
            f"{key}={value!r} is unknown.{did_you_mean(value, choices)} Use one of {', '.join(choices)}."
        )
    return value
