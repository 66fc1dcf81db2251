"""A calibration in ConQuest's terms: items, steps, a group, its interaction, the population."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from ogive.io.conquest.model import Job
from ogive.irt.calibration.estimates import Estimates
from ogive.irt.estimators.solution import Solution
from ogive.irt.scoring.fit_statistics import FitSums, standardised_fit
from ogive.numerics.arrays import Flags, Floats, ratio

_PIECE_VALUES = 1 << 24


def fit_columns(sums: FitSums) -> dict[str, Floats]:
    """The fit in a show file. ConQuest takes 2 / n for the variance of the outfit."""
    columns = sums.columns()
    columns["infit_sd"] = np.sqrt(ratio(sums.infit_variance, sums.information**2))
    columns["outfit_sd"] = np.sqrt(ratio(2, sums.count))
    return columns | {"outfit_z": standardised_fit(columns["outfit"], columns["outfit_sd"] ** 2)}


@dataclass(frozen=True, eq=False)
class Terms:
    """A job's estimates, as the terms of its model.

    Each term is a table of key (its labels), estimate, se, constrained and perhaps fit.
    """

    job: Job
    result: Estimates

    @property
    def solution(self) -> Solution:
        return self.result.solution

    def last_items(self, known: Flags) -> Flags:
        """Of the items with estimates, those that follow from the others if they add up to 0."""
        return np.asarray(np.arange(len(known)) == np.flatnonzero(known)[-1])

    @property
    def free_items(self) -> Flags:
        """The items that are numbered as parameters. Anchored ones are too."""
        return ~(self.last_items(~np.isnan(self._cells[:, 0])) & (self.job.constraint == "items"))

    @cached_property
    def _cells(self) -> Floats:
        """(items, levels): the positions of Ogive's items, NaN for those that have no estimate."""
        active = self.solution.model.categories.active.reshape(len(self.job.labels), -1)
        return np.where(
            active.all(axis=1, keepdims=True), np.arange(active.size).reshape(active.shape), np.nan
        )

    def _item_key(self, item: int) -> tuple[str, str]:
        number = str(self.job.cases.item_numbers[item])
        return number, self.job.labels[item] or number

    def categories_to_state(self) -> dict[int, Sequence[int]]:
        """Each item's categories, by position; or nothing, if the steps would show them all."""
        found: dict[int, Sequence[int]] = {
            item: self.solution.model.item_steps(int(self._cells[item, 0]))[0]
            for item in np.flatnonzero(~np.isnan(self._cells[:, 0])).tolist()
        }
        are_plain = all(
            list(codes) == list(range(len(codes) if self.job.model.steps else 2))
            for codes in found.values()
        )
        return {} if are_plain else found

    def _level_key(self, level: int) -> tuple[str, str]:
        return str(level + 1), self.job.levels[level]

    def _fit(self, members: Floats) -> dict[str, Floats]:
        """The fit of each row of a term, pooled over its members.

        members: (rows, Ogive's items).
        """
        by_item = self.solution.fit.sums
        return fit_columns(
            FitSums(*(members @ getattr(by_item, each.name) for each in fields(by_item)))
        )

    def _weights(self, name: str) -> Iterator[Floats]:
        """Under an interaction: a term's rows as weights on Ogive's items, some rows at a time."""
        known, n_levels = ~np.isnan(self._cells[:, 0]), len(self.job.levels)
        mean_item, mean_level = known[None] / known.sum(), np.full((1, n_levels), 1 / n_levels)
        of_items = (
            mean_item if name == "group" else (np.eye(len(known)) - mean_item) * known[:, None]
        )
        of_levels = mean_level if name == "item" else np.eye(n_levels) - mean_level
        step = max(_PIECE_VALUES // (of_items.size * n_levels), 1)
        for first in range(0, len(of_levels), step):
            yield np.vstack([np.kron(of_items, level) for level in of_levels[first : first + step]])

    def _contrasts(self, name: str, sign: int) -> dict[str, Floats]:
        """Under an interaction: the estimates and errors of a term's rows."""
        errors, measures = self.result.view.contrast_errors, self.result.items["measure"]
        known = measures.fillna(0).to_numpy()
        pieces = [
            np.where(weights.any(axis=1), [sign * weights @ known, errors(weights)], np.nan)
            for weights in self._weights(name)
        ]
        estimate, error = np.hstack(pieces)
        return {"estimate": estimate, "se": error}

    @cached_property
    def items(self) -> pd.DataFrame:
        estimates, count = self.result.items, len(self.job.labels)
        known = ~np.isnan(self._cells[:, 0])
        if self.job.model.interaction:
            columns = self._contrasts("item", 1)
            columns["estimate"] += estimates["measure"].to_numpy().reshape(count, -1)[known].mean()
            fit = self._fit(np.repeat(np.diag(1.0 * known), len(self.job.levels), axis=1))
        else:
            columns = {
                "estimate": estimates["measure"].where(known).to_numpy(),
                "se": estimates["se"].where(estimates["status"] == "estimated").to_numpy(),
            }
            fit = self._fit(sparse.eye_array(count))
        anchored = (estimates["status"] == "anchored").to_numpy().reshape(count, -1).any(axis=1)
        return pd.DataFrame(
            {
                "key": map(self._item_key, range(count)),
                **columns,
                "constrained": anchored | ~self.free_items,
                **fit,
            }
        )

    @cached_property
    def steps(self) -> pd.DataFrame | None:
        if not self.job.model.steps:
            return None
        model, rows = self.solution.model, []
        known = np.flatnonzero(~np.isnan(self._cells[:, 0])).tolist()
        for item in known[:1] if self.job.model.steps == "step" else known:
            cell = int(self._cells[item, 0])
            codes, steps = model.item_steps(cell)
            key = () if self.job.model.steps == "step" else self._item_key(item)
            errors = self.solution.errors.taus[np.array(codes[1:]) - codes[0] - 1, cell]
            if len(steps) > 1:
                rows.append(((*key, str(codes[0])), np.nan, np.nan, False))
                rows += [
                    (
                        (*key, str(code)),
                        step - model.measures[cell],
                        np.nan if code == codes[-1] else error,
                        code == codes[-1] or np.isnan(error),
                    )
                    for code, step, error in zip(codes[1:], steps, errors, strict=True)
                ]
        return pd.DataFrame(rows, columns=["key", "estimate", "se", "constrained"])

    @cached_property
    def _group_effects(self) -> Floats:
        """Without an interaction: how far each level lies above the first."""
        return np.asarray(self.regression_rows[len(self.job.regressors) :][:, 0])

    @cached_property
    def regression_rows(self) -> Floats:
        """(terms, 2) Ogive's coefficients and their errors."""
        fitted = self.result.view.regression
        if fitted is None:
            return np.zeros((0, 2))
        coefficients = [term.coefficient for term in fitted.regression.terms]
        return np.column_stack([coefficients, fitted.errors])

    @cached_property
    def groups(self) -> pd.DataFrame | None:
        model, count = self.job.model, len(self.job.levels)
        if model.group is None:
            return None
        if model.interaction:
            columns = self._contrasts("group", model.sign) | self._fit(
                np.asarray(np.kron(~np.isnan(self._cells[:, :1].T), np.eye(count)), float)
            )
        else:  # an abler group is one for which every item is easier
            error = self.regression_rows[-1, 1] / 2 if count == 2 else np.nan
            columns = {
                "estimate": model.sign * (self._group_effects.mean() - self._group_effects),
                "se": np.full(count, error),
            }
        return pd.DataFrame(
            {
                "key": map(self._level_key, range(count)),
                **columns,
                "constrained": np.arange(count) == count - 1,
            }
        )

    @cached_property
    def interaction(self) -> pd.DataFrame | None:
        if not self.job.model.interaction:
            return None
        level, item = np.indices(self._cells.T.shape).reshape(2, -1)
        last_item = item[~np.isnan(self._cells.T.ravel())].max()
        constrained = (level == level.max()) | (item == last_item)
        keys = [
            self._item_key(i) + self._level_key(g)
            for g, i in zip(level.tolist(), item.tolist(), strict=True)
        ]
        fit = self._fit(
            sparse.eye_array(self._cells.size, format="csr")[item * len(self.job.levels) + level]
        )
        return pd.DataFrame(
            {
                "key": keys,
                **self._contrasts("both", self.job.model.interaction),
                "constrained": constrained,
                **fit,
            }
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        facet, model = self.job.cases.facet, self.job.model
        tables = {
            facet: self.items,
            model.steps.replace("item", facet): self.steps,
            str(model.group): self.groups,
            f"{facet}*{model.group}": self.interaction,
        }
        return {name: table for name, table in tables.items() if table is not None and len(table)}

    @cached_property
    def case_shifts(self) -> Floats:
        """What ConQuest's group term takes out of each case's measure, where Ogive regresses."""
        if self.job.model.group is None or self.job.model.interaction:
            return np.zeros(len(self.job.data))
        level_of_case = self.job.data.classes(self.job.model.group)[0]
        return np.asarray((self._group_effects - self._group_effects.mean())[level_of_case])

    @cached_property
    def population(self) -> pd.DataFrame:
        """CONSTANT, the regressors, and Variance, which under a regression is the residual one."""
        table, fitted = self.result.regression, self.result.populations.iloc[0]
        if table is None:
            rows = [
                ("CONSTANT", fitted["mean"], fitted["mean_se"]),
                ("Variance", fitted["variance"], fitted["variance_se"]),
            ]
        else:
            constant = table["estimate"].iloc[0]
            if len(self._group_effects):
                constant += self._group_effects.mean()
            slopes = (
                (name, row[0], row[1])
                for name, row in zip(self.job.regressors, self.regression_rows, strict=False)
            )
            rows = [
                ("CONSTANT", constant, np.nan),
                *slopes,
                ("Variance", table["estimate"].iloc[-1], table["se"].iloc[-1]),
            ]
        return pd.DataFrame(rows, columns=["name", "estimate", "se"])

    @cached_property
    def deviance(self) -> float:
        """The deviance at Ogive's estimates, on the Gauss-Hermite nodes that ConQuest would use."""
        fit = self.result.view
        if self.job.nodes is None or fit.regression:
            return float(self.result.estimation.deviance)
        return fit.deviance_on_nodes(self.job.nodes)
