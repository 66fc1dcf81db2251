"""Where pieces of work run: on this machine's cores, or on a Dask cluster.

Outcomes always come back in the order of the pieces, so no result depends on the workers.
"""

import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from ogive.errors import InputError, needing_extra
from ogive.threads import cores, in_order, in_threads

_Outcome = TypeVar("_Outcome")

# What it costs to start processes, with some to spare.
_WORTH_PROCESSES_SECONDS = 4
_PATIENCE_SECONDS = 20


class Workers:
    """Threads, for work that is mostly done in arrays."""

    def map(self, work: Callable[[Any], _Outcome], pieces: Sequence[Any]) -> Iterator[_Outcome]:
        return in_threads(work, pieces)

    def keep(self, work: Callable[[Any], Any], pieces: Sequence[Any]) -> list[Any]:
        """Outcomes that stay with the workers, to be the pieces of a later `map`."""
        return list(self.map(work, pieces))


class Processes(Workers):
    """For work that is much in Python. The first pieces show whether it is worth starting them."""

    def map(self, work: Callable[[Any], _Outcome], pieces: Sequence[Any]) -> Iterator[_Outcome]:
        started = time.perf_counter()
        for done, piece in enumerate(pieces, 1):
            yield work(piece)
            left = (time.perf_counter() - started) / done * (len(pieces) - done)
            if cores() > 1 and left > _WORTH_PROCESSES_SECONDS and len(pieces) > done + 1:
                from loky import ProcessPoolExecutor  # it needs no __main__ guard in users' scripts

                count = min(cores(), len(pieces) - done)
                with ProcessPoolExecutor(
                    count, timeout=_PATIENCE_SECONDS, env={"OPENBLAS_NUM_THREADS": "1"}
                ) as pool:
                    yield from in_order(partial(pool.submit, work), pieces[done:], 4 * count)
                return


def _apply(work: Callable[[Any], _Outcome], piece: Any) -> _Outcome:
    return work(piece)


class Cluster(Workers):
    """If a worker dies, Dask works out again what it held."""

    def __init__(self, client: Any) -> None:
        self.client = client

    def _submitter(self, work: Callable[[Any], Any]) -> Callable[[Any], Any]:
        # It travels once, and not with every piece; it may be large, and that is no mistake.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            sent = self.client.submit(lambda: work, pure=False)
        return partial(self.client.submit, _apply, sent, pure=False)

    def map(self, work: Callable[[Any], _Outcome], pieces: Sequence[Any]) -> Iterator[_Outcome]:
        window = 2 * max(sum(self.client.nthreads().values()), 2)
        return in_order(self._submitter(work), pieces, window)

    def keep(self, work: Callable[[Any], Any], pieces: Sequence[Any]) -> list[Any]:
        return list(map(self._submitter(work), pieces))


@contextmanager
def workers_at(scheduler: str | None, local: type[Workers] = Workers) -> Iterator[Workers]:
    if scheduler is None:
        yield local()
        return
    with needing_extra("dask", "--scheduler"):
        import distributed
    try:
        client = distributed.Client(scheduler, timeout=_PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler} ({error}).") from None
    with client:
        try:
            client.wait_for_workers(1, _PATIENCE_SECONDS)
            yield Cluster(client)
        except TimeoutError:
            raise InputError(f"The Dask scheduler at {scheduler} has no workers.") from None
