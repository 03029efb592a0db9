"""Decoding the next frames while the caller works on these."""

from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing


def read_ahead[Batch](batches: Generator[Batch]) -> Generator[Batch]:
    """`batches`, of which none may be empty, each made on a thread one step before it is needed."""
    with closing(batches), ThreadPoolExecutor(max_workers=1, thread_name_prefix="decode") as thread:
        upcoming = thread.submit(next, batches, None)
        while batch := upcoming.result():
            upcoming = thread.submit(next, batches, None)
            yield batch
