"""Keeping data sets and their runs. Whoever calls this has checked who may use them."""

import json
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, delete, func, insert, select, update

from ogive.server.accounts.ownership import Files, Kind, forget, record_owner, visible
from ogive.server.analyses import processes
from ogive.server.analyses.folders import (
    Folders,
    Upload,
    link_or_copy,
    make_durable,
    remove,
    safe_name,
)
from ogive.server.analyses.orders import PROGRESS, WORK
from ogive.server.analyses.records import DATA_SET, UNDER_WAY, DataSet, Progress, Run
from ogive.server.analyses.runner import OWNED, Runner
from ogive.server.analyses.settings import MEGABYTE, AnalysisSettings
from ogive.server.analyses.verbs import FILE, VERBS, verb_named
from ogive.server.refusals import RefusalError
from ogive.server.storage.database import Database, now
from ogive.server.storage.tables import accounts, data_files, data_sets, owners, runs

MOST_UNDER_WAY, MOST_FILES, _LONGEST_TITLE = 20, 200, 200
_NO_SET = "There is no such data set. It may have been deleted."
_NO_RUN = "There is no such analysis. It may have been deleted."


def _pieces(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while piece := file.read(MEGABYTE):
            yield piece


class Analyses:
    """One worker's way to the data sets and runs. They are all named by their ids."""

    def __init__(self, database: Database) -> None:
        self.database, self.settings = database, AnalysisSettings.of(database)
        self.folders = Folders(self.settings.files)
        self._runners: list[Runner] = []
        self.kind = Kind(
            name=DATA_SET,
            noun="data set",
            pages="/teacher/data",
            title=lambda data_set: self.data_set(data_set).title,
            export=self._export,
            delete=self.delete,
        )

    @contextmanager
    def working(self) -> Iterator[None]:
        """Within this, queued runs are carried out."""
        self._runners.append(runner := Runner(self.database, self.settings))
        runner.start()
        try:
            yield
        finally:
            self._runners.remove(runner)
            runner.stop()

    def warm(self) -> None:
        """Get a process ready, because a run is likely soon. It takes no waiting."""
        if self._runners and self.settings.scheduler is None:
            processes.warm()

    def used(self, account: str) -> int:
        """The bytes of uploads and results that count against an account's quota."""
        with self.database.engine.connect() as connection:
            return _used(connection, account)

    def check_room(self, used: int, size: int) -> None:
        """Refuse an upload of this size, from an account that has used so much."""
        if size > self.settings.upload_megabytes * MEGABYTE:
            raise RefusalError(
                413, f"The upload is over the limit of {self.settings.upload_megabytes:,} MB."
            )
        if used + size > self.settings.quota_megabytes * MEGABYTE:
            raise RefusalError(
                413,
                f"An account has room for {self.settings.quota_megabytes:,} MB of uploads and "
                "results, and this would go over it. Delete a data set or some runs first.",
            )

    @contextmanager
    def staged(self, name: str, content: bytes | Path) -> Iterator[Upload]:
        """Something that the server has, such as an example, as an upload."""
        upload = Upload(name, self.folders.incoming())
        try:
            if isinstance(content, Path):
                link_or_copy(content, upload.path)
            else:
                upload.path.write_bytes(content)
            yield upload
        finally:
            upload.path.unlink(missing_ok=True)

    def create(self, account: str, upload: Upload, title: str = "") -> DataSet:
        """A new data set. Its file is on disk for good when this returns."""
        data_set, name = secrets.token_hex(8), safe_name(upload.name)
        title = "".join(filter(str.isprintable, title)).strip()[:_LONGEST_TITLE] or name
        make_durable(upload.path)  # which may take long, so it is before any lock
        try:
            with self.database.writing() as connection:
                _lock(connection, account)
                row = {"id": data_set, "title": title, "file": name, "created": now(), "runs": 0}
                connection.execute(insert(data_sets).values(row))
                self._keep(connection, account, data_set, upload, name)
                record_owner(connection, DATA_SET, data_set, account)
        except RefusalError:
            remove(self.folders.of_set(data_set))
            raise
        return self.data_set(data_set)

    def attach(self, data_set: str, upload: Upload) -> str:
        """Add a file to a data set, and give the name by which options can take it."""
        found = self.data_set(data_set)
        make_durable(upload.path)
        with self.database.writing() as connection:
            _lock(connection, found.owner)
            _count_runs(connection, data_set, 0)
            of_set = select(data_files.c.name).where(data_files.c.data_set == data_set)
            if len(taken := connection.scalars(of_set).all()) >= MOST_FILES:
                raise RefusalError(413, f"A data set holds at most {MOST_FILES} files.")
            name = safe_name(upload.name, taken)
            self._keep(connection, found.owner, data_set, upload, name)
        return name

    def attach_result(self, data_set: str, run: str, name: str = "bank.json") -> str:
        """The same for a result of any run. The caller must be allowed that run too."""
        with self.staged(name, self.result_path(run, name)) as upload:
            return self.attach(data_set, upload)

    def _keep(
        self, connection: Connection, account: str, data_set: str, upload: Upload, name: str
    ) -> None:
        size = upload.path.stat().st_size
        self.check_room(_used(connection, account), size)
        self.folders.keep(upload, data_set, name)
        connection.execute(insert(data_files).values(data_set=data_set, name=name, size=size))

    def _data_sets(self, wanted: ColumnElement[bool]) -> list[DataSet]:
        rows = self.database.rows(
            select(data_sets, owners.c.account.label("owner"), *data_files.c["name", "size"])
            .select_from(OWNED.join(data_files))
            .where(wanted)
            .order_by(data_sets.c.created.desc(), data_files.c.name)
        )
        found: dict[str, DataSet] = {}
        for row in rows:
            found.setdefault(row.id, DataSet(**row._asdict(), files={})).files[row.name] = row.size
        return list(found.values())

    def data_sets(self, account: str) -> list[DataSet]:
        """Those that an account owns or has been given, the newest first."""
        return self._data_sets(data_sets.c.id.in_(visible(DATA_SET, account)))

    def data_set(self, data_set: str) -> DataSet:
        if not (found := self._data_sets(data_sets.c.id == data_set)):
            raise RefusalError(404, _NO_SET)
        return found[0]

    def upload_path(self, data_set: str, name: str) -> Path:
        if name not in self.data_set(data_set).files:
            raise RefusalError(404, "This data set has no such file.")
        return self.folders.uploads(data_set) / name

    def delete(self, data_set: str) -> None:
        """Delete a data set and its runs for good. Their jobs end when their folders go."""
        # The files go first, so that a crash leaves none that nobody can see or delete.
        remove(self.folders.of_set(data_set))
        with self.database.erasing() as connection:
            connection.execute(delete(data_sets).where(data_sets.c.id == data_set))
            forget(connection, DATA_SET, data_set)
        remove(self.folders.of_set(data_set))

    def start(
        self, data_set: str, verb: str, given: Mapping[str, Any], mends: str | None = None
    ) -> Run:
        """Queue a run. `Verb.options` says what `given` holds; `file` defaults to the set's."""
        found, run = self.data_set(data_set), secrets.token_hex(8)
        options = verb_named(verb).options({FILE: found.file, **given}, found.files)
        if mends and self.run(mends).data_set != data_set:
            raise RefusalError(404, _NO_RUN)
        with self.database.writing() as connection:
            _lock(connection, found.owner)
            self.check_room(_used(connection, found.owner), 0)
            _refuse_long_queue(connection, found.owner)
            number = _count_runs(connection, data_set, 1)
            connection.execute(
                insert(runs)
                .values(id=run, data_set=data_set, number=number, verb=verb, mends=mends)
                .values(options=json.dumps(options), status="queued", created=now())
            )
        for runner in self._runners:
            runner.woken.set()
        return self.run(run)

    def mend(self, run: str, fix: Mapping[str, Any]) -> Run:
        """Queue the same run with a fix, of its stop or of one of its findings."""
        earlier = self.run(run)
        verb, fix = VERBS[earlier.verb], dict(fix)
        results = {str(Path(verb.folder(earlier.options), name)): name for name in earlier.files}
        for name, value in fix.items():
            if isinstance(value, str) and value in results:
                fix[name] = self.attach_result(earlier.data_set, run, results[value])
        return self.start(earlier.data_set, verb.name, verb.adding(earlier.options, fix), run)

    def _row(self, run: str) -> Row[Any]:
        if (row := self.database.row(select(runs).where(runs.c.id == run))) is None:
            raise RefusalError(404, _NO_RUN)
        return row

    def _attempt(self, row: Row[Any]) -> Path:
        return self.folders.of_run(row.data_set, row.id) / str(row.claim)

    def _as_run(self, row: Row[Any]) -> Run:
        stored = row._asdict() | {"options": json.loads(row.options)}
        run = Run.model_validate(stored | json.loads(row.outcome or "{}"))
        if run.status == "running":
            run.progress = Progress(doing="Starting")
            with suppress(OSError, ValueError):
                announced = (self._attempt(row) / PROGRESS).read_bytes()
                run.progress = Progress.model_validate_json(announced)
        return run

    def run(self, run: str) -> Run:
        return self._as_run(self._row(run))

    def run_for(self, account: str, run: str) -> Run:
        """The run. For an account that may not use its data set, there is none."""
        allowed = runs.c.data_set.in_(visible(DATA_SET, account))
        if (row := self.database.row(select(runs).where(runs.c.id == run, allowed))) is None:
            raise RefusalError(404, _NO_RUN)
        return self._as_run(row)

    def runs(self, data_set: str) -> list[Run]:
        """A data set's runs, the oldest first."""
        in_order = select(runs).where(runs.c.data_set == data_set).order_by(runs.c.number)
        return [self._as_run(row) for row in self.database.rows(in_order)]

    def result_path(self, run: str, name: str) -> Path:
        found = self._as_run(row := self._row(run))
        if found.is_under_way:
            raise RefusalError(409, "This analysis has not finished yet.")
        if name not in found.files:
            raise RefusalError(404, "This analysis has no such file.")
        return self._attempt(row) / WORK / VERBS[found.verb].folder(found.options) / name

    def cancel(self, run: str) -> Run:
        """End a run that is under way. Any other stays as it is."""
        under_way = update(runs).where(runs.c.id == run, runs.c.status.in_(UNDER_WAY))
        if self.database.write(under_way.values(status="cancelled", slot=None, ended=now())):
            remove(self.folders.of_run(self._row(run).data_set, run))
        return self.run(run)

    def delete_run(self, run: str) -> None:
        remove(self.folders.of_run(self.cancel(run).data_set, run))
        with self.database.erasing() as connection:
            connection.execute(delete(runs).where(runs.c.id == run))

    def _export(self, data_set: str) -> Files:
        for name in self.data_set(data_set).files:
            yield f"uploads/{name}", _pieces(self.folders.uploads(data_set) / name)
        for run in self.runs(data_set):
            folder = f"runs/{run.number}-{run.verb}"
            yield f"{folder}.json", run.model_dump_json(indent=1).encode()
            for name in run.files:
                yield f"{folder}/{name}", _pieces(self.result_path(run.id, name))


def _lock(connection: Connection, account: str) -> None:
    """Take turns with the account's other uploads and runs, so that its limits hold."""
    connection.execute(
        update(accounts).where(accounts.c.id == account).values(name=accounts.c.name)
    )


def _count_runs(connection: Connection, data_set: str, more: int) -> int:
    """How many runs a data set has had. It cannot be deleted until the transaction ends."""
    counting = update(data_sets).where(data_sets.c.id == data_set)
    counting = counting.values(runs=data_sets.c.runs + more)
    if (number := connection.scalar(counting.returning(data_sets.c.runs))) is None:
        raise RefusalError(404, _NO_SET)
    return int(number)


def _used(connection: Connection, account: str) -> int:
    sizes = (
        select(func.sum(table.c.size)).select_from(OWNED.join(table))
        for table in (data_files, runs)
    )
    return sum(int(connection.scalar(s.where(owners.c.account == account)) or 0) for s in sizes)


def _refuse_long_queue(connection: Connection, account: str) -> None:
    waiting = select(func.count()).select_from(OWNED.join(runs))
    waiting = waiting.where(owners.c.account == account, runs.c.status.in_(UNDER_WAY))
    if connection.execute(waiting).scalar_one() >= MOST_UNDER_WAY:
        raise RefusalError(
            429, f"{MOST_UNDER_WAY} runs are under way already. Wait for one, or cancel it."
        )
