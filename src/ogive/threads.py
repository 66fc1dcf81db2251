"""Independent array work on several cores. Results come back in order, so sums never vary."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

_Piece = TypeVar("_Piece")
_Outcome = TypeVar("_Outcome")

# Beyond this, the threads mostly wait for each other and for memory.
_MOST_THREADS = 4


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def in_threads(work: Callable[[_Piece], _Outcome], pieces: Sequence[_Piece]) -> Iterator[_Outcome]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    threads = min(cores or 1, len(pieces), _MOST_THREADS)
    if threads < 2:
        yield from map(work, pieces)
        return
    with _libraries().limit(limits=1), ThreadPoolExecutor(threads) as pool:
        yield from pool.map(work, pieces)
