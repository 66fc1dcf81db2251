"""What a calibration found."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from ogive.core.errors import counted, listing
from ogive.core.records import DataUsed
from ogive.core.results import WithPersons, figure
from ogive.data.responses import data_overview
from ogive.data.score_matrix import ScoreMatrix
from ogive.irt.bank import Bank
from ogive.irt.calibration.form_tables import (
    form_information,
    form_items,
    form_scores,
    stacked,
    whole_test,
)
from ogive.irt.calibration.records import ControlFile, Estimation
from ogive.irt.design.forms import Form, find_forms
from ogive.irt.design.problem import Problem
from ogive.irt.design.score_groups import ScoreGroups
from ogive.irt.estimators.iterations import history_table, paths_table
from ogive.irt.estimators.methods import METHODS
from ogive.irt.estimators.solution import Solution
from ogive.irt.models.item_model import ItemModel
from ogive.irt.models.table import MODELS
from ogive.irt.scoring.equations import Measures
lazy from ogive.irt.checks.view import FitView

# The score table of a longer form would cost more than its calibration.
_MOST_TABULATED_ITEMS = 5000
_MOST_TABULATED_WITH_SLOPES = 2000
_TABLES = (
    "items",
    "steps",
    "field_test",
    "persons",
    "forms",
    "score_table",
    "information",
    "reliability",
    "populations",
    "regression",
    "link",
    "history",
    "paths",
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Estimates(WithPersons):
    """What a calibration found. Tables are in the reported units, the bank in logits.

    Attributes:
        items: Each item's measure and fit.
        steps: Each step's difficulty.
        persons: Each person's measure and fit.
        reliability: By each estimate, with the separation.
        populations: Each group's mean and variance.
        link: With anchors, how far each has drifted.
        bank: The calibrated items, for scoring others. With a bank as anchors, all of its too.
        field_test: The measure and fit of each field-test item. No other table has those.
        scored_bank: See `form_bank`.
        data_used: What was read, and how it was used.
        estimation: The model and the method, and how the estimation went.
        control: Under `ogive.run`, the other program's file.
        inputs: The files that were streamed, or that the other program's file named.
        cuts: The cut scores, in the reported units.
        problem: The responses as the estimator had them. Checks use `view` instead.
        solution: What the estimator gave, in logits. Likewise.
        person_groups: The persons who share a measure.
        scoring: The responses that measured the persons, in the user's codes.
        posteriors: Of `person_groups`, in logits, with the items taken as exact.
    """

    command: ClassVar[str] = "calibrate"

    items: pd.DataFrame
    steps: pd.DataFrame
    persons: pd.DataFrame
    reliability: pd.DataFrame
    populations: pd.DataFrame
    link: pd.DataFrame | None
    bank: Bank
    field_test: pd.DataFrame | None = None
    scored_bank: Bank | None = None
    data_used: DataUsed
    estimation: Estimation
    control: ControlFile | None = None
    inputs: tuple[str, ...] | None = None
    cuts: tuple[float, ...] = ()
    problem: Problem
    solution: Solution
    person_groups: ScoreGroups
    scoring: ScoreMatrix
    posteriors: Measures

    @cached_property
    def summary(self) -> dict[str, Any]:  # type: ignore[override]
        """The records above as one mapping, as in `summary.json`."""
        summary = self.data_used.as_summary() | self.estimation.as_summary()
        if self.control:
            summary |= self.control.as_summary()
        if self.inputs is not None:
            summary["inputs"] = list(self.inputs)
        if self.cuts:
            summary["cuts"] = list(self.cuts)
        return summary

    @property
    def notes(self) -> list[str]:
        return list(self.estimation.notes)

    @property
    def form_bank(self) -> Bank:
        """`bank`, with only the items that measured these persons, and only this run's rules."""
        return self.scored_bank or self.bank

    def with_notes(self, notes: Iterable[str]) -> Self:
        return replace(self, estimation=replace(self.estimation, notes=[*self.notes, *notes]))

    @property
    def converged(self) -> bool:
        return self.estimation.converged

    @property
    def view(self) -> FitView:
        """What a check may know of this fit, or if it was streamed, of that on the sample."""
        return FitView(self.sample)

    @property
    def item_model(self) -> ItemModel:
        """The items' curves, in logits. If streamed they rest on everyone, unlike the `view`."""
        return self.solution.model

    @cached_property
    def measure_counts(self) -> pd.DataFrame:
        """A row for each set of like persons: `measure`, `se`, and their weight as `persons`."""
        groups = self.person_groups
        table = self.persons[["measure", "se"]].iloc[groups.member].reset_index(drop=True)
        return table.assign(persons=groups.weight)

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
        name = METHODS[self.estimation.method].title
        return f"{name} with bias correction" if self.estimation.bias_correction else name

    @cached_property
    def forms_sat(self) -> list[Form]:
        """The sets of items that persons were measured on."""
        has_prior = self.estimation.estimator in {"eap", "map"} or not self.item_model.is_rasch
        found = find_forms(self.problem, self.scoring, has_prior)
        active = self.solution.model.categories.active
        return [form for form in found if active[form.items].any()]

    @cached_property
    def forms(self) -> pd.DataFrame | None:
        """The items of each form, where persons sat several."""
        if len(forms := self.forms_sat) < 2:
            return None
        return stacked(forms, [form_items(self.problem, form) for form in forms])

    @cached_property
    def score_table(self) -> pd.DataFrame | None:
        """The measure for each raw score on each form. None if persons had items of their own."""
        forms = self.forms_sat
        return stacked(forms, [self.scores_on(form) for form in forms]) if forms else None

    def scores_on(self, form: Form | None = None) -> pd.DataFrame:
        """The score table of one form, or else of all the items together."""
        form = form or whole_test(self.problem)
        return form_scores(self.problem, self.solution, form, self.estimation.estimator)

    @cached_property
    def information(self) -> pd.DataFrame:
        """Each form's expected score, information and standard error; without forms, the pool's."""
        forms = self.forms_sat or [whole_test(self.problem)]
        return stacked(forms, [form_information(self.problem, self.solution, f) for f in forms])

    @property
    def is_tabulated(self) -> bool:
        """Whether a score table is among `tables`."""
        lengths = [len(form.items) for form in self.forms_sat]
        most = _MOST_TABULATED_ITEMS if self.item_model.is_rasch else _MOST_TABULATED_WITH_SLOPES
        return bool(lengths) and sum(n**2 for n in lengths) <= most**2

    def tables(self) -> dict[str, pd.DataFrame]:
        wanted = (name for name in _TABLES if name != "score_table" or self.is_tabulated)
        return {name: table for name in wanted if (table := getattr(self, name)) is not None}

    @property
    def model_name(self) -> str:
        model, structure = MODELS[self.problem.settings.model], self.problem.structure
        if not model.curves.is_rasch:
            models = dict.fromkeys(compress(self.problem.item_models, structure.categories.active))
            return " and the ".join(MODELS[name].title for name in models)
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
        estimation = self.estimation
        model = f"{self.model_name}, {self.method_name}"
        if METHODS[estimation.method].iterates:
            ending = "converged" if self.converged else "NOT CONVERGED"
            model += f"; {ending} after {counted(estimation.iterations, 'iteration')}"
        persons = (
            f"{estimation.estimator.upper()} measures; population mean "
            f"{figure(estimation.population_mean)}, "
            f"SD {figure(estimation.population_variance**0.5)}"
        )
        reliabilities = (
            f"{name} {figure(estimation.reliability[name])}" for name in ("WLE", "EAP", "alpha")
        )
        return [
            *data_overview(self.summary),
            ("Model", model),
            *self._fit_lines(),
            ("Scale", self._scale_phrase()),
            ("Persons", persons),
            *self._regression_lines(),
            ("Reliability", ", ".join(reliabilities)),
        ]

    def _fit_lines(self) -> list[tuple[str, str]]:
        estimation = self.estimation
        if not np.isfinite(estimation.deviance):
            return []
        figures = [
            f"deviance {figure(estimation.deviance)}",
            counted(estimation.parameters, "parameter"),
        ]
        if np.isfinite(estimation.aic):
            figures += [f"AIC {figure(estimation.aic)}", f"BIC {figure(estimation.bic)}"]
        return [("Fit", ", ".join(figures))]

    def _scale_phrase(self) -> str:
        estimation, units = self.estimation, self.bank.units
        origin = f"the {estimation.origin} average {units.mean:g}"
        if estimation.origin == "anchors":
            origin = "set by the anchors"
        if np.isfinite(estimation.linking_error):
            origin += f", linking error {figure(estimation.linking_error, 3)}"
        unit = "logits" if units.unit == 1 else f"{units.unit:g} units per logit"
        if self.problem.persons_set_unit:  # each item has logits of its own
            sd = abs(units.unit) * (self.problem.fixed_variance or 1) ** 0.5
            unit = f"an SD of the persons is {sd:g}"
        return f"{unit}; {origin}"

    def _regression_lines(self) -> list[tuple[str, str]]:
        if self.regression is None:
            return []
        # The intercepts come first and the variances last, one of each for a population.
        terms = self.regression.iloc[len(self.populations) : -len(self.populations)]
        rows = terms[terms["estimate"] != 0][["term", "estimate", "se"]].itertuples(index=False)
        figures = (
            f"{term} {value:+.3g}" + (f" (SE {se:.2g})" if np.isfinite(se) else "")
            for term, value, se in rows
        )
        return [("Regression", listing(figures))]

    def preview(self) -> pd.DataFrame:
        return self.items[
            ["item", "measure", "se", "infit", "outfit", "point_measure", "responses"]
        ]
