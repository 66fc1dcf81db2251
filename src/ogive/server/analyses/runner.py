"""Taking runs from the queue in the database, so that any worker can, and only one does.

A worker claims a run with one conditional update, and renews the claim while the job lasts. A
claim that lapses is given up, but later than the job would have ended itself. Results count only
once an update that names the claim has stored them.
"""

import json
import logging
import os
import secrets
import threading
import time
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Row, exc, select, update

from ogive.core.errors import InputError
from ogive.numerics.workers import workers_at
from ogive.server.analyses import processes
from ogive.server.analyses.folders import Folders, link_or_copy, remove
from ogive.server.analyses.orders import LEASE, LEASE_SECONDS, WORK, Order, failure
from ogive.server.analyses.records import DATA_SET, UNDER_WAY, Outcome
from ogive.server.analyses.settings import AnalysisSettings
from ogive.server.analyses.verbs import VERBS
from ogive.server.storage.database import Database, now
from ogive.server.storage.tables import data_sets, owners, runs

OWNED = data_sets.join(owners, (owners.c.kind == DATA_SET) & (owners.c.id == data_sets.c.id))
MOST_ATTEMPTS = 2
_CLAIM_SECONDS = LEASE_SECONDS + 5
_RENEW_SECONDS, _POLL_SECONDS, _SWEEP_SECONDS = 2, 1, 3600
_CRASHED = "The run was cut short twice, by a crash of its process or of the server. Try it again."
_log = logging.getLogger("uvicorn.error")


class Runner:
    """One worker's threads: one that watches the queue, and one for each run that it claims."""

    def __init__(self, database: Database, settings: AnalysisSettings) -> None:
        self.database, self.settings, self.folders = database, settings, Folders(settings.files)
        self.woken, self._stopping = threading.Event(), threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._attendants: list[threading.Thread] = []
        self._has_runs = False

    def start(self) -> None:
        self._watcher.start()

    def stop(self) -> None:
        """End the jobs, and put their runs back in the queue."""
        self._stopping.set()
        self.woken.set()
        self._watcher.join()
        for thread in self._attendants:
            thread.join()

    def _watch(self) -> None:
        swept = 0.0
        while True:
            self.woken.wait(_POLL_SECONDS)
            self.woken.clear()
            if self._stopping.is_set():
                return
            try:
                while self._take_next():
                    pass
                self._keep_warm()
                if time.time() - swept > _SWEEP_SECONDS:
                    swept = time.time()
                    self.folders.sweep()
            except Exception:  # whatever it is, later runs must not wait for ever
                _log.exception("The queue of analyses cannot be read.")
                self._stopping.wait(5 * _POLL_SECONDS)

    def _keep_warm(self) -> None:
        """Once a server has had a run, each idle worker has a process ready for the next."""
        if self.settings.scheduler is None and not any(t.is_alive() for t in self._attendants):
            self._has_runs = self._has_runs or bool(self.database.rows(select(runs.c.id).limit(1)))
            if self._has_runs:
                processes.warm()

    def _take_next(self) -> bool:
        """Deal with a lapsed claim, or claim a run. False: there is nothing to do now."""
        rows = self.database.rows(
            select(runs, owners.c.account.label("owner"))
            .select_from(OWNED.join(runs))
            .where(runs.c.status.in_(UNDER_WAY))
            .order_by(runs.c.created, runs.c.number)
        )
        running = [row for row in rows if row.status == "running"]
        for row in running:
            if row.renewed < (lapsed := time.time() - _CLAIM_SECONDS):
                if self._give_up(row, row.claim, row.attempts, runs.c.renewed < lapsed):
                    remove(self._folder(row, row.claim))
                return True
        free = set(range(self.settings.jobs)) - {row.slot for row in running}
        if not free or not (queued := [row for row in rows if row.status == "queued"]):
            return False
        busy = [row.owner for row in running]
        row, claim = min(queued, key=lambda row: busy.count(row.owner)), secrets.token_hex(8)
        claiming = (
            update(runs)
            .where(runs.c.id == row.id, runs.c.status == "queued", runs.c.attempts == row.attempts)
            .values(status="running", claim=claim, slot=min(free), renewed=time.time())
            .values(attempts=row.attempts + 1)
        )
        with suppress(exc.IntegrityError):  # another worker has just taken the slot
            if self.database.write(claiming):
                thread = threading.Thread(target=self._attend, args=[row, claim], daemon=True)
                self._attendants = [*filter(threading.Thread.is_alive, self._attendants), thread]
                thread.start()
        return True

    def _folder(self, row: Row[Any], claim: str) -> Path:
        return self.folders.of_run(row.data_set, row.id) / claim

    def _change(self, claim: str, /, *conditions: ColumnElement[bool], **values: Any) -> bool:
        """Change the run, if the claim on it still holds."""
        held = update(runs).where(runs.c.claim == claim, runs.c.status == "running", *conditions)
        return bool(self.database.write(held.values(values)))

    def _finish(
        self, claim: str, outcome: Outcome, size: int, *conditions: ColumnElement[bool]
    ) -> bool:
        stored = outcome.model_dump_json(exclude={"status"})
        ending = {"status": outcome.status, "outcome": stored, "size": size, "ended": now()}
        return self._change(claim, *conditions, slot=None, **ending)

    def _give_up(
        self, row: Row[Any], claim: str, attempts: int, *conditions: ColumnElement[bool]
    ) -> bool:
        if attempts >= MOST_ATTEMPTS:
            return self._finish(claim, failure(_CRASHED), 0, *conditions)
        waiting = {"status": "queued", "claim": None, "slot": None, "attempts": attempts}
        return self._change(claim, *conditions, **waiting)

    def _attend(self, row: Row[Any], claim: str) -> None:
        folder, size = self._folder(row, claim), 0
        try:
            try:
                order = self._prepare(row, folder)
                if (outcome := self._wait_for(order, claim)) and outcome.files:
                    size = _tidy(order, outcome)
            except OSError as error:
                outcome = failure(f"The server cannot use the run's files ({error.strerror}).")
            if outcome is None:
                remove(folder)
                # A server that is shut down in good order has not crashed.
                attempts = row.attempts if self._stopping.is_set() else row.attempts + 1
                self._give_up(row, claim, attempts)
            elif not self._finish(claim, outcome, size) or not outcome.files:
                remove(folder)
        except exc.SQLAlchemyError:
            # The results stay, since they may have been stored. If not, the claim lapses.
            _log.exception("The outcome of an analysis cannot be stored.")
        finally:
            self.woken.set()

    def _prepare(self, row: Row[Any], folder: Path) -> Order:
        options, uploads = json.loads(row.options), self.folders.uploads(row.data_set)
        inputs = VERBS[row.verb].inputs(options, [path.name for path in uploads.iterdir()])
        # One at a time, so that a data set which has just been deleted is not made again.
        for part in (folder.parent.parent, folder.parent, folder, folder / WORK):
            part.mkdir(exist_ok=True)
        for name in inputs:
            link_or_copy(uploads / name, folder / WORK / name)
        (folder / LEASE).touch()
        return Order(
            folder=folder,
            verb=row.verb,
            options=options,
            inputs=inputs,
            minutes=self.settings.job_minutes,
            megabytes=self.settings.job_megabytes,
        )

    def _wait_for(self, order: Order, claim: str) -> Outcome | None:
        """Have the order carried out, and keep up the claim and the lease meanwhile."""
        job, renewed = Future[Outcome | None](), time.time()
        threading.Thread(target=self._carry_out, args=[order, job], daemon=True).start()
        while not wait([job], 0.2).done:
            if self._stopping.is_set() or not order.is_wanted():
                (order.folder / LEASE).unlink(missing_ok=True)
                wait([job], _RENEW_SECONDS)
                return None
            if time.time() - renewed > _RENEW_SECONDS:
                renewed = time.time()
                with suppress(exc.SQLAlchemyError, FileNotFoundError):
                    if self._change(claim, renewed=renewed):
                        os.utime(order.folder / LEASE, (renewed, renewed))
                    else:
                        (order.folder / LEASE).unlink()
        return job.result()

    def _carry_out(self, order: Order, job: Future[Outcome | None]) -> None:
        try:
            if self.settings.scheduler is None:
                job.set_result(processes.attend(order))
            else:
                with workers_at(self.settings.scheduler) as cluster:
                    (outcome,) = cluster.map(processes.attend, [order])
                job.set_result(outcome)
        except InputError as error:
            job.set_result(failure(str(error)))
        except Exception:
            _log.exception("An analysis could not be carried out.")
            job.set_result(None)


def _tidy(order: Order, outcome: Outcome) -> int:
    """Leave only the results, and give their size."""
    for name in order.inputs:
        (order.folder / WORK / name).unlink()
    results = order.folder / WORK / VERBS[order.verb].folder(order.options)
    return sum((results / name).stat().st_size for name in outcome.files)
