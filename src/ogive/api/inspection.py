"""`ogive.inspect`: how a table is read, and what to run next. Nothing is fitted."""

import os
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from shlex import quote
from typing import Any, ClassVar, Unpack

import numpy as np
import pandas as pd

from ogive.core.advice import SHELL, Fix, option, speaking
from ogive.core.errors import counted, refuse_options
from ogive.core.names import short_names
from ogive.core.options.functions import with_options
from ogive.core.options.reading import InspectOptions, ReadOptions
from ogive.core.results import Result
from ogive.data.build import build_responses
from ogive.data.choosing.census import column_census
from ogive.data.columns import read_numbers
from ogive.data.naming import matching_names, split_patterns
from ogive.data.persons import id_by_name
from ogive.data.responses import Responses, data_overview
from ogive.data.table import Table
from ogive.io.reading import Purpose, prepared_table, reading_options, split_options
from ogive.io.stops import follow_suggestions
from ogive.io.tables.decoding import takes_encoding
from ogive.io.tables.outline import Dialect
from ogive.io.tables.sources import TableSource, load_table
from ogive.present.raters.plans import plan_lines
from ogive.raters.connectivity import Network, linking_ratings
from ogive.raters.layout import lay_out
from ogive.raters.model import FacetModel
from ogive.raters.occasions import ratings_of
from ogive.raters.plan import Plan

# The column that stands in for the scores of a plan.
_PLANNED = "planned marking"
# Any other reading option is about scores.
_FOR_PLANS = {"id", "rows", "exclude", "repeats"}


@dataclass(frozen=True, eq=False, repr=False)
class Inspection(Result):
    """What `ogive.inspect` found.

    Attributes:
        columns: Each column's role with the reason, its codes and its blanks.
        options: Those that were given, and the first suggestion for each of `stops`.
        stops: What would stop a run, in order.
        plan: With `facets`, who marks what.
    """

    command: ClassVar[str] = "inspect"

    columns: pd.DataFrame
    options: Mapping[str, Any]
    stops: list[str]
    summary: dict[str, Any]
    plan: Plan | None = None

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"columns": self.columns, **(self.plan.tables() if self.plan else {})}

    def overview(self) -> list[tuple[str, str]]:
        return [*self._data_lines(), *(plan_lines(self.plan) if self.plan else ())]

    def _data_lines(self) -> list[tuple[str, str]]:
        if "item_names" in self.summary:
            return data_overview(self.summary)
        return [("Data", f"{self.summary['source']}: {counted(len(self.columns), 'column')}")]

    def preview(self) -> pd.DataFrame:
        return self.columns[["column", "role", "reason", "codes", "blanks"]]

    def column_lines(self) -> str:
        """A line for each column. Many neighbours with the same role and reason share one."""
        lines = []
        labels = short_names(self.columns["column"], 60, "...")
        rows = self.columns.assign(column=labels).to_dict("records")
        for (role, _), run in groupby(rows, lambda row: (row["role"], row["reason"])):
            alike = list(run)
            if len(alike) > 3:
                lines.append((role, _described(alike)))
            else:
                lines += [(role, _described([row])) for row in alike]
        return self.format_lines(lines)

    def advice(self) -> str:
        """The stops, and the command to run next."""
        paragraphs = [f"A run would stop: {message}" for message in self.stops]
        if command := self.summary["next_command"]:
            lead = "Next, once it is marked" if self.summary.get("scored") is False else "Next"
            if self.stops:
                lead += ", which takes the first suggestion of each stop; check them"
            paragraphs.append(f"{lead}:\n  {command}")
        if self.plan and self.plan.connections.count > 1:
            paragraphs.append(
                "Next, add the rows of additions.csv to the plan, and check it again.\nThey are "
                "the bare minimum: about ten essays for each make a firm link."
            )
        return "\n\n".join(paragraphs)

    def __str__(self) -> str:
        return "\n\n".join([self.format_lines(self.lines()), self.column_lines(), self.advice()])

    __repr__ = __str__


def _described(columns: Sequence[Mapping[Hashable, Any]]) -> str:
    """Neighbouring columns with one reason: their names, the reason, their codes and blanks."""
    first, last = columns[0], columns[-1]
    names = " to ".join(dict.fromkeys([first["column"], last["column"]]))
    if len(columns) > 1:
        names += f" ({len(columns):,} columns)"
    codes = max((column["codes"] for column in columns), key=len)
    blanks = counted(sum(column["blanks"] for column in columns), "blank")
    return f"{names}: {first['reason']}. [{codes}; {blanks}]"


@takes_encoding
@with_options
def inspect(data: TableSource, **options: Unpack[InspectOptions]) -> Inspection:
    """Show how a table is read: each column's role, codes and blanks, and what to run next.

    Where reading would stop, the first suggestion is tried, so that every stop shows at once.
    With `facets`, it also checks who marks what: subsets, weak links, loads and precision.

    Args:
        data: Anything that `ogive.read` takes.
    """
    tables: dict[Dialect, Table] = {}
    shown: list[Table] = []
    facets = split_patterns(options.get("facets") or [], [])

    def read(reading: ReadOptions) -> tuple[Responses, dict[str, Any], Plan | None]:
        dialect, given = split_options(reading)
        if dialect not in tables:
            tables[dialect] = load_table(data, dialect)
        shown[:] = [tables[dialect].with_distinct_names()]
        if facets:
            given["repeats"] = "all"
            if _lacks_scores(shown[0], facets, given):
                return _read_plan(shown[0], facets, given)
        shown[:] = [prepared_table(tables[dialect], given)]
        responses = build_responses(shown[0], Purpose(fields=facets).layout(given))
        if facets:
            return _read_marked(responses, facets, shown[0].names)
        return responses, responses.describe(responses.scored(), []), None

    if facets and options.get("repeats") != "all":
        refuse_options(f"a run with {option('facets')}", repeats=options.get("repeats"))
    attempt = follow_suggestions(read, reading_options(options))
    if not shown:
        raise attempt.stops[0]
    responses, summary, plan = attempt.outcome or (None, {"source": shown[0].source}, None)
    stops, command = list(map(str, attempt.stops)), None
    settings = Fix(attempt.options | ({"facets": ",".join(facets)} if facets else {}))
    is_ready = responses is not None and (plan is None or plan.connections.count == 1)
    if is_ready and isinstance(data, str | os.PathLike):
        with speaking(SHELL):
            command = f"ogive calibrate {quote(os.fspath(data))} {settings}".strip()
    summary |= {"stops": stops, "next_command": command}
    summary |= {"plan": plan.summary} if plan else {}
    columns = column_census(shown[0], responses)
    for name in attempt.suggested:
        columns["reason"] = columns["reason"].str.replace(
            option(name), f"the suggested {option(name)}"
        )
    return Inspection(columns, settings, stops, summary, plan)


def _lacks_scores(table: Table, facets: Sequence[str], given: Mapping[str, Any]) -> bool:
    """Whether no column holds a number, but for the persons, the facets and those left out."""
    if given.keys() - _FOR_PLANS or table.listed:
        return False
    known = matching_names(facets, table.names)[0]
    known += matching_names(given.get("exclude", ()), table.names)[0]
    persons = given.get("id") or id_by_name(table, known) or table.names[0]
    known += matching_names([persons], table.names)[0]
    others = (cells for name, cells in table.columns.items() if name not in known)
    return all(np.isnan(read_numbers(cells)).all() for cells in others)


def _read_plan(
    table: Table, facets: Sequence[str], given: dict[str, Any]
) -> tuple[Responses, dict[str, Any], Plan]:
    """A plan is read as ratings are, with scores that stand in for those to come."""
    cells = table.frame.astype("str").fillna("")
    is_filled = cells.apply(lambda column: column.str.strip() != "").any(axis=1).to_numpy()
    scores = np.where(is_filled, is_filled.cumsum() % 2, np.nan)
    table = replace(table, frame=table.frame.assign(**{_PLANNED: scores}))
    given["items"] = [_PLANNED]
    table = prepared_table(table, given)
    occasions = build_responses(table, Purpose(fields=facets).layout(given))
    ratings = ratings_of(occasions, facets)
    roles = {
        name: role._replace(reason="no scores yet") if option("items") in role.reason else role
        for name, role in occasions.roles.items()
    }
    notes = [*table.notes, "There are no scores yet, so every row counts as a marking to come."]
    plan = Plan(
        ratings, Network.of(ratings, FacetModel()), [n for n in table.names if n != _PLANNED]
    )
    return (
        replace(occasions, roles=roles),
        {"source": table.source, "notes": notes, "scored": False},
        plan,
    )


def _read_marked(
    occasions: Responses, facets: Sequence[str], headings: Sequence[str]
) -> tuple[Responses, dict[str, Any], Plan]:
    ratings, model = ratings_of(occasions, facets), FacetModel()
    linking = linking_ratings(lay_out(ratings, model), model)
    notes = list(ratings.notes)
    if unmarked := np.count_nonzero(occasions.answers.lengths == 0):
        notes.append(f"The check leaves out {counted(unmarked, 'row')} with no score.")
    if idle := np.count_nonzero(~linking):
        notes.append(
            "Those with only lowest or only highest ratings link nothing, which sets aside "
            f"{counted(idle, 'rating')}."
        )
    plan = Plan(ratings, Network.of(ratings.take(linking), model), headings)
    return occasions, {"source": occasions.source, "notes": notes}, plan
