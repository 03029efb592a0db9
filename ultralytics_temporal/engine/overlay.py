"""Showing stock code other attributes for a moment, where it offers no argument for them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def overlaid(owner: Any, **attributes: Any) -> Iterator[None]:
    """Within the block, `owner` has these attributes."""
    state = vars(owner)
    hidden = {name: state[name] for name in attributes if name in state}
    state.update(attributes)
    try:
        yield
    finally:
        for name in attributes:
            del state[name]
        state.update(hidden)
