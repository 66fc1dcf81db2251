"""The verb that sets successive calibrations side by side: compare_runs."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

import pandas as pd

from ogive.api.storage import load_scale_bank
from ogive.core.advice import option
from ogive.core.columns.runs import RUNS
from ogive.core.errors import InputError, counted
from ogive.core.names import numbered
from ogive.core.options.functions import with_options
from ogive.core.options.runs import RunsOptions
from ogive.core.options.values import FilePath
from ogive.io.output.saved_runs import read_saved_run
from ogive.results.calibration import Calibration
from ogive.results.runs import RunComparison
from ogive.studies.comparison.runs import TABLES, RunFacts, run_row

_COUNTS = ("persons", "items", "misfitting_items", "disordered", "dependent_pairs", "dif_items")
_TEXTS = ("run", "action", "statistic", "worst_item")


@with_options
def compare_runs(
    runs: Sequence[Calibration | FilePath], **options: Unpack[RunsOptions]
) -> RunComparison:
    """One table of successive calibrations: what was changed, and the fit and reliability after.

    Args:
        runs: In order, what `ogive.calibrate` returned, or the folders that it was saved in.
    """
    if isinstance(runs, str | os.PathLike | Calibration):
        runs = [runs]
    if not runs:
        raise InputError("Give one run at least.")
    names = _names(runs, options)
    rows, notes, earlier = [], [], None
    for name, run in zip(names, runs, strict=True):
        facts = _facts(run)
        try:
            rows.append({"run": name, **run_row(facts, earlier)})
        except (KeyError, TypeError, IndexError) as error:
            if isinstance(run, Calibration):
                raise
            raise InputError(
                f"The files in {run} are not as Ogive wrote them. Calibrate again."
            ) from error
        earlier = facts
        if not facts.summary["converged"]:
            notes.append(f"Run {name} did not converge, so its figures cannot be relied on.")
        if pd.isna(rows[-1].get("p")):
            notes.append(f"Run {name} has no test of overall fit.")
    kinds = {column.name: "float" for column in RUNS.columns}
    kinds |= dict.fromkeys(_COUNTS, "Int64") | dict.fromkeys(_TEXTS, "str")
    table = pd.DataFrame(rows).reindex(columns=list(kinds)).astype(kinds)
    folders = [run for run in runs if not isinstance(run, Calibration)]
    inputs = [str(Path(folder, "summary.json")) for folder in folders]
    return RunComparison(runs=table, summary={"inputs": inputs, "runs": names, "notes": notes})


def _names(runs: Sequence[Calibration | FilePath], options: RunsOptions) -> list[str]:
    if (given := options["names"]) is None:
        names = [
            str(number) if isinstance(run, Calibration) else Path(run).resolve().name
            for number, run in enumerate(runs, 1)
        ]
    else:
        names = [str(n).strip() for n in (given.split(",") if isinstance(given, str) else given)]
    if len(names) != len(runs):
        raise InputError(
            f"{option('names')} has {counted(len(names), 'name')} for {counted(len(runs), 'run')}."
        )
    return list(numbered(names))


def _facts(run: Calibration | FilePath) -> RunFacts:
    if isinstance(run, Calibration):
        summary, bank, tables = run.summary, run.bank, run.review.tables()
    else:
        summary, tables = read_saved_run(Path(run), TABLES)
        if not {"model", "method", "anchored_items"} <= summary.keys():
            raise InputError(f"{run} holds the results of another command than `ogive calibrate`.")
        if "targeting" not in tables:
            raise InputError(
                f"{run} was saved without its diagnostics. Calibrate again, and keep them."
            )
        bank = load_scale_bank(Path(run, "bank.json"), "Comparing runs", None, None)
    return RunFacts(summary=summary, bank=bank, tables={n: t for n, t in tables.items() if len(t)})
