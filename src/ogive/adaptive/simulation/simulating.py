"""Several selection rules on the same examinees, and the tables that compare them."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from ogive.adaptive.blueprint import WITHOUT_COVER
from ogive.adaptive.design import Design
from ogive.adaptive.engine import Engine
from ogive.adaptive.simulation import accuracy, field_responses, usage
from ogive.adaptive.simulation.batch import Record, administer
from ogive.adaptive.simulation.examinees import Examinees
from ogive.core.advice import option
from ogive.core.errors import counted, listing
from ogive.core.results import Result


@dataclass(frozen=True, eq=False, repr=False)
class Simulated(Result):
    """Simulated tests under one or more rules.

    Each table begins with the column `rule`, and is made when it is first asked for.
    """

    command: ClassVar[str] = "simulate"

    records: dict[str, Record]
    summary: dict[str, Any]

    @classmethod
    def run(
        cls, engines: Sequence[Engine], examinees: Examinees, together: int, source: str
    ) -> Self:
        records = {e.design.rule: administer(e, examinees, together) for e in engines}
        first, bank, figures = next(iter(records.values())), engines[0].bank, {}
        simulation = engines[0].trait.simulation
        for rule, record in records.items():
            figures[rule] = simulation.recovery(record)
            if len(records) > 1:
                figures[rule] |= simulation.difference(record, first)
            figures[rule] |= simulation.further_figures(record)
            if examinees.recorded is not None:
                figures[rule]["agreement"] = simulation.agreement(record)
            figures[rule] |= usage.figures(record)
        design = engines[0].design
        summary: dict[str, Any] = {
            "source": source,
            "items": len(bank.items),
            "examinees": len(examinees),
            "responses": "simulated" if examinees.recorded is None else "recorded",
            "seed": examinees.seed,
            "rule": design.rule,
            **{
                name: value
                for name, value in figures[design.rule].items()
                if "difference" not in name
            },
            "rules": figures,
            "design": {name: value for name, value in asdict(design).items() if value is not None},
            "notes": _notes(engines[0], examinees),
        }
        if examinees.priors is not None:
            summary["design"]["prior"] = "each examinee's own"
        return cls(records, summary)

    @property
    def engine(self) -> Engine:
        """The engine of the first rule."""
        return self.records[self.summary["rule"]].engine

    @property
    def people(self) -> Examinees:
        return self.records[self.summary["rule"]].examinees

    @property
    def design(self) -> Design:
        return self.engine.design

    @property
    def has_skills(self) -> bool:
        return bool(self.engine.trait.skills)

    @property
    def prior_in_words(self) -> str:
        if self.people.priors is not None:
            return "each examinee's own"
        if self.design.prior == "uniform":
            return "uniform"
        return self.engine.trait.simulation.population_in_words()

    def _for_each_rule(self, make: Callable[[Record], pd.DataFrame]) -> pd.DataFrame:
        tables = [make(record) for record in self.records.values()]
        rules = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
        table = pd.concat(tables, ignore_index=True)
        table.insert(0, "rule", pd.Index(list(self.records)).take(rules))
        return table

    @cached_property
    def rules(self) -> pd.DataFrame:
        return pd.DataFrame(
            [{"rule": rule, **figures} for rule, figures in self.summary["rules"].items()]
        )

    @cached_property
    def examinees(self) -> pd.DataFrame:
        return self._for_each_rule(usage.examinees)

    @cached_property
    def exposure(self) -> pd.DataFrame:
        return self._for_each_rule(usage.exposure)

    @cached_property
    def lengths(self) -> pd.DataFrame:
        return self._for_each_rule(usage.lengths)

    @cached_property
    def by_length(self) -> pd.DataFrame:
        return self._for_each_rule(accuracy.by_length)

    @cached_property
    def _trait_tables(self) -> dict[str, pd.DataFrame]:
        makers = self.engine.trait.simulation.tables()
        return {name: self._for_each_rule(make) for name, make in makers.items()}

    @property
    def skills(self) -> pd.DataFrame | None:
        return self._trait_tables.get("skills")

    @property
    def conditional(self) -> pd.DataFrame | None:
        return self._trait_tables.get("conditional")

    @cached_property
    def blueprint(self) -> pd.DataFrame | None:
        if not (solver := self.engine.solver):
            return None
        return self._for_each_rule(lambda record: usage.constraints(record, solver.blueprint))

    @cached_property
    def responses(self) -> pd.DataFrame | None:
        return self._for_each_rule(field_responses.responses) if self.engine.field_test else None

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {
            "rules": self.rules,
            "examinees": self.examinees,
            "exposure": self.exposure,
            **self._trait_tables,
            "by_length": self.by_length,
            "lengths": self.lengths,
        }
        if self.blueprint is not None:
            tables["blueprint"] = self.blueprint
        if self.responses is not None:
            tables["responses"] = self.responses
        return tables

    def overview(self) -> list[tuple[str, str]]:
        summary, simulation = self.summary, self.engine.trait.simulation
        kind = simulation.items_in_words()
        lines = [
            ("Bank", f"{summary['source']}: {counted(summary['items'], 'item')} {kind}"),
            (
                "Examinees",
                f"{summary['examinees']:,} with {summary['responses']} responses; seed "
                f"{summary['seed']}",
            ),
            ("Test", f"{self.design.in_words()}; prior: {self.prior_in_words}"),
        ]
        for rule, figures in summary["rules"].items():
            parts = [simulation.accuracy_in_words(figures)]
            if figures["mean_length"] != self.design.length:
                parts.append(f"mean length {figures['mean_length']:.1f}")
            parts.append(
                f"{figures['items_used']:,} items used, highest exposure "
                f"{figures['max_exposure']:.2f}"
            )
            lines.append((f"Rule {rule}", "; ".join(parts)))
        return lines


def _notes(engine: Engine, examinees: Examinees) -> list[str]:
    notes = list(examinees.notes)
    if examinees.recorded is not None:
        notes.append(
            "Nobody's truth is known, so accuracy is judged against each person's posterior from "
            "all their responses, which trusts the bank's model. `agreement` compares the short "
            "test with their estimate from all of them."
        )
    notes += engine.trait.simulation.notes()
    notes += _notes_on_unscored_items(engine)
    if engine.design.shortest > engine.n_usable:
        notes.append(f"The bank runs out after {counted(engine.n_usable, 'item')}.")
    if engine.solver and engine.solver.tier == WITHOUT_COVER:
        notes.append(
            "No test of this design can ask about every skill, so each asks about as many as it "
            "can."
        )
    return notes


def _notes_on_unscored_items(engine: Engine) -> list[str]:
    names, on_trial = engine.bank.names, engine.trait.field_test_codes()
    scale, notes = engine.trait.scale, []
    retired = [item.name for item in scale.items if item.status == "retired"] if scale else []
    explained = {*retired, *on_trial}
    unusable = [names[i] for i in np.flatnonzero(~engine.states.usable)]
    if left_out := [name for name in unusable if name not in explained]:
        notes.append(
            f"Never offered, being extreme when calibrated or split by group: {listing(left_out)}."
        )
    if retired:
        notes.append(f"Never offered, being retired: {listing(retired)}.")
    if on_trial and not engine.field_test:
        notes.append(
            f"In their field test, and offered only with {option('field_test_slots')}: "
            f"{listing(on_trial)}."
        )
    with_enemies = {names[item] for pair in engine.required.enemies for item in pair}
    if engine.field_test and (clashing := [n for n in on_trial if n in with_enemies]):
        notes.append(
            "Field-test items are drawn at random, so these may meet their enemies: "
            f"{listing(clashing)}."
        )
    return notes
