"""What a calibration found."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ogive.arrays import Floats
from ogive.data.responses import data_overview
from ogive.errors import counted, listing
from ogive.rasch import item_tables
from ogive.rasch.bank import Bank, as_populations
from ogive.rasch.curves import information_table, whole_test_groups
from ogive.rasch.groups import ScoreGroups
from ogive.rasch.history import history_table, paths_table
from ogive.rasch.methods import ITERATIVE, METHOD_NAMES
from ogive.rasch.person_table import measure_columns
from ogive.rasch.persons import Measures, likeliest_measures, measure_groups
from ogive.rasch.population import Priors
from ogive.rasch.problem import Problem
from ogive.rasch.solution import Solution
from ogive.results import Result, figure

# Nobody sits all of a larger bank, and its score table would cost more than its calibration.
_MOST_TABULATED_ITEMS = 5000


@dataclass(frozen=True, eq=False, repr=False)
class Estimates(Result):
    """What a calibration found. Tables are in the reported units, the bank in logits."""

    command: ClassVar[str] = "calibrate"

    items: pd.DataFrame
    steps: pd.DataFrame
    persons: pd.DataFrame
    reliability: pd.DataFrame
    populations: pd.DataFrame
    link: pd.DataFrame | None
    bank: Bank
    summary: dict[str, Any]
    problem: Problem = field(repr=False)
    solution: Solution = field(repr=False)
    person_groups: ScoreGroups = field(repr=False)

    @property
    def converged(self) -> bool:
        return self.solution.convergence.converged

    @cached_property
    def regression(self) -> pd.DataFrame | None:
        """The latent regression's intercept, coefficients and residual variance."""
        return self.solution.regression.table(self.bank.units) if self.solution.regression else None

    @cached_property
    def history(self) -> pd.DataFrame | None:
        """With `history=True`: each iteration's means, spreads, largest change and residual."""
        return history_table(self.problem, self.solution.history) if self.solution.history else None

    @cached_property
    def paths(self) -> pd.DataFrame | None:
        """With `history=True`: the measures at each iteration."""
        return paths_table(self.problem, self.solution.history) if self.solution.history else None

    @property
    def method_name(self) -> str:
        return METHOD_NAMES[self.summary["method"]] + " with bias correction" * bool(
            self.summary["bias_correction"]
        )

    @cached_property
    def score_table(self) -> pd.DataFrame:
        """The measure for each raw score on the whole test."""
        groups = whole_test_groups(self.solution.model)
        population = as_populations([item_tables.pooled_population(self.problem, self.solution)])
        measures, _ = reported_measures(
            self.solution, groups, Priors.alike(population, len(groups))
        )
        columns = measure_columns(measures, self.summary["estimator"], self.bank.units)
        return pd.DataFrame(
            {"raw_score": groups.raw.astype(np.int64) + self._base_score, **columns}
        )

    @cached_property
    def information(self) -> pd.DataFrame:
        """The whole test's expected score, information and standard error along the scale."""
        population = item_tables.pooled_population(self.problem, self.solution)
        return information_table(self.solution.model, population, self.bank.units, self._base_score)

    @property
    def _base_score(self) -> int:
        """The raw score, in the user's codes, of someone lowest on every active item."""
        structure = self.problem.structure
        categories = structure.categories
        lowest = categories.lowest + categories.top * (structure.extreme > 0)
        return int(lowest[categories.active | (structure.extreme != 0)].sum())

    def tables(self) -> dict[str, pd.DataFrame]:
        names = (
            "items",
            "steps",
            "persons",
            "score_table",
            "information",
            "reliability",
            "populations",
            "regression",
            "link",
            "history",
            "paths",
        )
        wanted = (
            n for n in names if n != "score_table" or len(self.items) <= _MOST_TABULATED_ITEMS
        )
        return {name: table for name in wanted if (table := getattr(self, name)) is not None}

    @property
    def model_name(self) -> str:
        structure = self.problem.structure
        active = structure.categories.active
        if structure.categories.top[active].max() == 1:
            return "dichotomous Rasch model"
        scales = len(set(structure.scales.of_item[active].tolist()))
        if scales == active.sum():
            return "partial credit model"
        return (
            "rating scale model" if scales == 1 else f"grouped rating scale model ({scales} scales)"
        )

    def overview(self) -> list[tuple[str, str]]:
        summary, units = self.summary, self.bank.units
        ending = (
            f"; {'converged' if self.converged else 'NOT CONVERGED'} after "
            f"{counted(summary['iterations'], 'iteration')}"
        )
        fit = [
            f"deviance {figure(summary['deviance'])}",
            counted(summary["parameters"], "parameter"),
        ]
        fit += [
            f"{name.upper()} {figure(summary[name])}"
            for name in ("aic", "bic")
            if np.isfinite(summary[name])
        ]
        origin = f"the {summary['origin']} average {units.mean:g}"
        if summary["origin"] == "anchors":
            origin = "set by the anchors"
        if np.isfinite(summary["linking_error"]):
            origin += f", linking error {figure(summary['linking_error'], 3)}"
        unit = "logits" if units.unit == 1 else f"{units.unit:g} units per logit"
        spread = figure(summary["population_variance"] ** 0.5)
        reliabilities = (
            f"{name} {figure(summary['reliability'][name])}" for name in ("WLE", "EAP", "alpha")
        )
        return [
            *data_overview(summary),
            (
                "Model",
                f"{self.model_name}, {self.method_name}{ending * (summary['method'] in ITERATIVE)}",
            ),
            *[("Fit", ", ".join(fit))] * bool(np.isfinite(summary["deviance"])),
            ("Scale", f"{unit}; {origin}"),
            (
                "Persons",
                f"{summary['estimator'].upper()} measures; population mean "
                f"{figure(summary['population_mean'])}, SD {spread}",
            ),
            *self._regression_lines(),
            ("Reliability", ", ".join(reliabilities)),
        ]

    def _regression_lines(self) -> list[tuple[str, str]]:
        if self.regression is None:
            return []
        rows = self.regression.dropna()[["term", "estimate", "se"]].itertuples(index=False)
        return [
            (
                "Regression",
                listing(f"{term} {value:+.3g} (SE {se:.2g})" for term, value, se in rows),
            )
        ]

    def preview(self) -> pd.DataFrame:
        return self.items[
            ["item", "measure", "se", "infit", "outfit", "point_measure", "responses"]
        ]


def reported_measures(
    solution: Solution, groups: ScoreGroups, priors: Priors
) -> tuple[dict[str, Measures], Floats]:
    """Every estimator's measures, and the MLEs at which persons' fit is judged."""
    measures = measure_groups(solution.model, groups, priors)
    if (own := solution.own) is None:
        return measures, measures["mle"].values
    return measures | {own.estimator: own.of(groups)}, likeliest_measures(
        own.judged_on, groups
    ).values
