"""`yolo-temporal cache`: the size of the frame cache, and `cache clear` to empty it."""

from pathlib import Path

from ultralytics.utils import LOGGER

from ..clips.cache import GB, FrameCache


def cache(clear: bool = False, cache_dir: str | Path | None = None) -> int:
    """Report the frame cache, or empty it, and return how many bytes of frames it now holds."""
    frame_cache = FrameCache(cache_dir)
    size = frame_cache.size_bytes()
    if clear:
        frame_cache.clear()
        LOGGER.info(f"Cleared {size / GB:.2f} GB of frames from {frame_cache.root.parent}")
        return 0
    LOGGER.info(
        f"{frame_cache.root.parent} holds {size / GB:.2f} GB of frames. 'yolo-temporal cache clear' empties it."
    )
    return size
