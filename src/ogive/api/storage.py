"""Saving results and banks, and loading banks."""

import os
from collections.abc import Iterable
from functools import partial
from importlib import resources
from pathlib import Path
from typing import Unpack

from ogive.adaptive.design import AnyBank
from ogive.banks.dimensions.bank import DimensionBank
from ogive.banks.dimensions.kind import DimensionKind
from ogive.banks.kinds import is_loaded_bank, kind_of
from ogive.core.advice import option
from ogive.core.errors import InputError
from ogive.core.invocations import invocation_of
from ogive.core.options.bank_tables import LoadBankOptions
from ogive.core.options.functions import with_options
from ogive.core.options.values import FilePath, SideSource
from ogive.core.progress import announce
from ogive.core.results import Result
from ogive.data.table import Table
from ogive.io.archives import write_archive
from ogive.io.banks.bank_file import dump_bank, read_bank_file
from ogive.io.banks.bank_tables import read_bank_table, table_units
from ogive.io.banks.metric import UNSTATED, Metric
from ogive.io.banks.program_files import program_table
from ogive.io.conquest import reading
from ogive.io.files import split_part
from ogive.io.output.csv_files import write_csv, write_pieces
from ogive.io.output.folders import SUMMARY, text_writer, write_results
from ogive.io.output.run_records import RECORD, RecordWriter, Saving
from ogive.io.output.workbook import write_workbook
from ogive.io.replacing import Writer, write_file, write_files
from ogive.io.side_tables.skill_tables import is_skill_table, read_skill_bank_table
from ogive.io.tables.decoding import takes_encoding
from ogive.io.tables.outline import Dialect
from ogive.io.tables.sources import read_table
from ogive.io.winsteps.reading import (
    refuse_other_unit,
    refuse_ratings_without_thresholds,
    with_thresholds,
)
from ogive.irt.bank import Bank, Units
from ogive.irt.calibration.estimates import Estimates
from ogive.raters.bank import RaterBank
from ogive.results.dimensions import DimensionCalibration
from ogive.results.rater_review import RaterReview
from ogive.results.raters import RaterCalibration
from ogive.results.reporting import ScoreReports
from ogive.results.reviewed import Reported, Reviewed
from ogive.skills.estimates import SkillEstimates
from ogive.streaming.results import Streamed

type BankSource = AnyBank | SideSource

_WITH_BANKS = (Estimates, SkillEstimates, RaterCalibration, DimensionCalibration)


def is_bank(source: BankSource) -> bool:
    """Whether the source is a bank proper, and not a plain table."""
    if isinstance(source, str | os.PathLike):
        return split_part(source)[0].suffix.lower() in (".json", *reading.BANK_SUFFIXES)
    return is_loaded_bank(source)


def item_table(source: SideSource | Table, unit: float) -> SideSource | Table:
    """The table of items in a file. "IFILE+SFILE" joins Winsteps' measures to its thresholds."""
    if not isinstance(source, str | os.PathLike):
        return source
    if of_program := program_table(source):
        return of_program
    items, joined, steps = os.fspath(source).rpartition("+")
    if joined and not os.path.lexists(source) and os.path.lexists(items):
        table = with_thresholds(read_table(items, Dialect(), ["item"]), Path(steps), unit)
    else:
        table = read_table(source, Dialect(), ["item"])
        refuse_ratings_without_thresholds(table, unit)
    refuse_other_unit(table, unit)
    return table


@takes_encoding
@with_options
def load_bank(source: BankSource, **options: Unpack[LoadBankOptions]) -> AnyBank:
    """A bank from `bank.json`, a table of items, or another program's file of parameters.

    `scale_mean` and `scale_unit` set the units that the bank reports in. A table of Rasch items is
    in those too, unless it names its own.
    """
    return _loaded(source, options["scale_mean"], options["scale_unit"], Metric.of(options))


def _loaded(
    source: BankSource | Table, scale_mean: float | None, scale_unit: float | None, metric: Metric
) -> AnyBank:
    if isinstance(source, str | os.PathLike) and is_bank(source):
        path, part = split_part(source)
        if path.suffix.lower() == ".json":
            source = _part_of(read_bank_file(path), path, part)
        else:  # ConQuest's suffixes are also those of other programs
            source = program_table(source) or reading.read_bank(path, part)
    if not is_loaded_bank(source):
        table = item_table(source, scale_unit or 1)
        if not is_skill_table(table):
            return read_bank_table(table, scale_mean, scale_unit, metric)
        source = read_skill_bank_table(table)
    metric.refuse("this bank, which is no table of items with slopes")
    bank: AnyBank = kind_of(source).in_units(source, scale_mean, scale_unit)
    return bank


def _part_of(bank: AnyBank, path: Path, part: str | None) -> AnyBank:
    """The bank, or the dimension of it that is named after "#"."""
    if part is None:
        return bank
    whole: object = bank
    if not isinstance(whole, DimensionBank):
        raise InputError(
            f"{path} is {kind_of(bank).called}, with no dimensions. Leave out #{part}."
        )
    return whole.dimension(part)


def load_dimension_bank(
    source: BankSource | None, mean: float | None = None, unit: float | None = None
) -> DimensionBank | None:
    """The bank of dimensions that the source holds. None if it holds anything else."""
    if isinstance(source, str | os.PathLike):
        if Path(source).suffix.lower() != ".json":
            return None
    elif not is_loaded_bank(source):
        return None
    bank: object = _loaded(source, None, None, UNSTATED)
    return DimensionKind().in_units(bank, mean, unit) if isinstance(bank, DimensionBank) else None


def load_scale_bank(
    source: BankSource | Table,
    user: str,
    mean: float | None,
    unit: float | None,
    metric: Metric = UNSTATED,
) -> Bank:
    """A bank that must be of items on a scale. user: what needs it, for the message."""
    bank: object = _loaded(source, mean, unit, metric)
    if isinstance(bank, DimensionBank):
        if isinstance(source, str | os.PathLike):
            raise bank.refusal(user, os.fspath(source))
        raise bank.refusal(user)
    if type(bank) is not Bank:
        raise InputError(f"{user} needs items on a scale, and this is {kind_of(bank).called}.")
    return bank


def load_with_stored_units(
    source: BankSource,
    user: str,
    mean: float | None,
    unit: float | None,
    metric: Metric = UNSTATED,
) -> tuple[Bank, Units]:
    """The bank as `load_scale_bank` gives it, and the units that its source is in."""
    if is_loaded_bank(source) or is_bank(source):
        stored = load_scale_bank(source, user, None, None, metric)
        return load_scale_bank(stored, user, mean, unit), stored.units
    table = item_table(source, unit or 1)
    bank = load_scale_bank(table, user, mean, unit, metric)
    return bank, table_units(table, metric) or bank.units


def save_bank(bank: AnyBank | RaterBank | DimensionBank, path: FilePath) -> None:
    """Write a bank as JSON. The file is replaced whole or not at all."""
    write_file(Path(path), text_writer(dump_bank(bank)))


def save(
    result: Result,
    out: FilePath,
    *,
    report: bool = True,
    diagnostics: bool = True,
    xlsx: bool = False,
    overwrite: bool = False,
    inputs: Iterable[FilePath] = (),
) -> list[str]:
    """Write into the folder `out` what the command of the same name writes; return the file names.

    With them is `record.json`, from which `ogive.repeat` does the run again.

    Args:
        result: What any verb returned.
        out: The folder. Earlier results of the same kind there are replaced.
        report: Write `report.html`, where the result has one.
        diagnostics: Work out the diagnostics. Without them there is no report.
        xlsx: Also write all the tables as one workbook.
        overwrite: Replace other files of the same names too.
        inputs: Files that must never be replaced.
    """
    tables, summary, recording = result.tables(), result.summary, None
    if invocation := invocation_of(result):
        saving = Saving(report=bool(report), diagnostics=bool(diagnostics), xlsx=bool(xlsx))
        recording = RecordWriter(invocation, saving, Path(out))
    files: dict[str, Writer] = {}
    if isinstance(result, _WITH_BANKS) and result.bank:
        files["bank.json"] = text_writer(dump_bank(result.bank))
    if diagnostics and isinstance(result, Reviewed):
        result = result.saved_in(Path(out))
        tables |= {"findings": result.findings, **result.diagnostic_tables()}
        summary = summary | result.diagnostic_summary()
    if diagnostics and report and isinstance(result, Reported):
        files["report.html"] = text_writer(result.report())
    if xlsx:
        files["results.xlsx"] = partial(write_workbook, tables)
    files |= {f"{name}.csv": partial(write_csv, table) for name, table in tables.items()}
    if isinstance(result, ScoreReports) or (
        diagnostics and report and isinstance(result, RaterReview)
    ):
        files["pages.zip"] = partial(write_archive, result.each_page())
    if isinstance(result, Streamed):
        files["persons.csv"] = result.write_persons
    taken = {name.casefold() for name in (*files, RECORD, SUMMARY)}
    files |= {
        f"own-{name}" if name.casefold() in taken else name: _foreign_writer(name, text)
        for name, text in result.texts().items()
    }
    announce("Writing")
    sources = filter(None, (*inputs, summary.get("source"), *summary.get("inputs", ())))
    return write_results(
        Path(out), result.command, files, summary, overwrite, list(map(Path, sources)), recording
    )


def _foreign_writer(name: str, text: str) -> Writer:
    """The writer of a file in another program's layout. One named as CSV opens in Excel too."""
    if name.lower().endswith(".csv"):
        return partial(write_pieces, [text.encode()])
    return text_writer(text)


def copy_examples(out: FilePath) -> list[str]:
    """Copy the bundled, simulated example files into a folder; return their names."""
    texts = {
        entry.name: entry.read_text("utf-8")
        for entry in sorted(
            resources.files("ogive.examples").iterdir(), key=lambda entry: entry.name
        )
        if not entry.name.startswith("_")
    }
    for name, text in texts.items():
        target = Path(out, name)
        if target.is_file() and target.read_text("utf-8", "replace") != text:
            raise InputError(
                f"{target} exists and is not the example. Choose another {option('out')}."
            )
    write_files(Path(out), {name: text_writer(text) for name, text in texts.items()})
    return list(texts)
