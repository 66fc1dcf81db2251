"""All the checks of a many-facet calibration, each worked out when it is first asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ogive.core.advice import option
from ogive.data.naming import match_names
from ogive.irt.bank import Units
from ogive.numerics.arrays import Flags, Ints, holm, ratio
from ogive.raters.bias import bias_table
from ogive.raters.checks.bias_tests import BIAS_LEVEL, LARGE_BIAS, bias_tests
from ogive.raters.checks.categories import category_table
from ogive.raters.checks.drift import drift_table
from ogive.raters.checks.habits import CENTRAL, HALO, habit_table, limit_of_z
from ogive.raters.checks.sheets import Sheets
from ogive.raters.checks.times import Times, rating_times
from ogive.raters.elements import fair_averages
from ogive.raters.fitting import FacetFit, fit_facets
from ogive.raters.model import FacetModel
from ogive.raters.ratings import Facet, combined

SEVERE, LENIENT = "severe", "lenient"
# In logits from the median rater. A rater must be beyond it by `_SURELY` standard errors.
LARGE_SEVERITY, _SURELY = 0.5, 2
HIGHER, LOWER = "higher", "lower"
_BLANK = "(blank)"
_AMPLE_SHEETS = 50


@dataclass(frozen=True, eq=False)
class RaterChecks:
    """The evidence on the raters, in the reported units. Every rating counts once.

    Attributes:
        bias_by: Terms besides rater by criterion, each as names of facets or columns. A lone
            name is crossed with the raters.
        time: The column that says when each row was rated.
    """

    fit: FacetFit
    units: Units
    bias_by: Sequence[Sequence[str]] = ()
    time: str | None = None
    seed: int = 0

    @cached_property
    def rater_facet(self) -> Facet:
        ratings = self.fit.ratings
        return ratings.facet(ratings.rater) if ratings.rater else ratings.facets[0]

    @cached_property
    def times(self) -> Times | None:
        occasions = self.fit.ratings.occasions
        return None if occasions is None else rating_times(occasions, self.time)

    @property
    def notes(self) -> list[str]:
        """What was assumed, and what these data are too few to show."""
        notes = list(self.times.notes if self.times else ())
        if not self.fit.convergence.converged:
            return notes
        if self.times and self.raters["drift"].isna().all():
            notes.append("Drift was not checked, as too little work was seen by two raters.")
        if self.raters["sheets"].median() < _AMPLE_SHEETS:
            notes.append(
                f"Most raters saw under {_AMPLE_SHEETS} pieces of work, so only gross faults can "
                "be found."
            )
        return notes

    @cached_property
    def sheets(self) -> Sheets:
        """Under MML with no anchors, since a stale anchor or JMLE's bias would look like misfit."""
        fit, model = self.fit, self.fit.model
        if not fit.population or model.anchors or model.group_anchors or model.threshold_anchors:
            free = FacetModel(thresholds=model.thresholds, interactions=model.interactions)
            fit = fit_facets(fit.ratings, free)
        assert fit.population
        return Sheets(fit, fit.population, self.rater_facet.name)

    @cached_property
    def _habits(self) -> tuple[pd.DataFrame, int]:
        return habit_table(self.sheets, self.seed)

    @property
    def replications(self) -> int:
        return self._habits[1]

    @cached_property
    def raters(self) -> pd.DataFrame:
        """A row for each rater: severity, habits and any drift."""
        parts = [self._severity(), self._habits[0]]
        if self.times:
            rows: Ints = self.sheets.ratings.rows[self.sheets.member]
            drift = drift_table(self.sheets, self.times.of_row[rows])
            drift[["drift", "drift_se"]] *= abs(self.units.unit)
            parts.append(drift)
        return pd.concat(parts, axis=1)

    def _severity(self) -> pd.DataFrame:
        fit, facet = self.sheets.fit, self.rater_facet
        counts = self.sheets.by_rater(np.ones(len(self.sheets)))
        measures = np.where(counts > 0, fit.measures(facet), np.nan)
        median, errors = np.nanmedian(measures), fit.errors[fit.design.spans[facet.name]]
        # Where raters disagree on whole pieces of work, their ratings say less than they seem to.
        errors = errors * np.sqrt(np.fmax(self._habits[0]["discord"].to_numpy(), 1))
        gap = measures - median
        is_far = (abs(gap) - _SURELY * errors > LARGE_SEVERITY) & (
            ratio(abs(gap), errors) > limit_of_z(int((counts > 0).sum()))
        )
        usual = fair_averages(fit, facet, np.full(len(facet), median))
        return pd.DataFrame(
            {
                "rater": facet.elements,
                "sheets": counts.astype(np.int64),
                "severity": abs(self.units.unit) * gap,
                "severity_se": self.units.error(errors),
                "points": fair_averages(fit, facet, measures) - usual,
                "standard": np.select([~is_far, gap > 0], ["", SEVERE], LENIENT),
            }
        )

    @cached_property
    def bias_terms(self) -> dict[str, tuple[Facet, Facet]]:
        """By name: raters by criteria, if there are several, and then `bias_by`. Raters lead."""
        ratings, raters = self.fit.ratings, self.rater_facet
        criteria = [f for f in ratings.facets if f.name == ratings.criterion and len(f) > 1]
        pairs = [(raters, facet) for facet in criteria if facet is not raters]
        for names in self.bias_by:
            named = {facet.name: facet for facet in map(self._facet_or_field, names)}
            if len(named) == 1 or raters.name in named:
                named = {raters.name: raters} | named
            first, *rest = named.values()
            if not rest:
                raise ratings.error(f"{option('bias')} needs something to cross {first.name} with.")
            pairs.append((first, rest[0] if len(rest) == 1 else combined(rest)))
        return {f"{first.name} x {second.name}": (first, second) for first, second in pairs}

    def _facet_or_field(self, name: str) -> Facet:
        ratings = self.fit.ratings
        facets = [facet.name for facet in (ratings.persons, *ratings.facets)]
        if ratings.occasions is None or match_names([name], facets):
            return ratings.facet(name)
        column = ratings.occasions.field_name(name, "bias")
        numbers, labels = ratings.occasions.classes(column)
        return Facet(column, [*labels, _BLANK], (numbers % (len(labels) + 1))[ratings.rows])

    @cached_property
    def bias(self) -> pd.DataFrame:
        """A row for each rater with each criterion, and each combination in `bias_by`."""
        if not self.bias_terms:
            return pd.DataFrame(columns=["term", "first", "second", "contrast", "p_holm", "flag"])
        table = pd.concat(map(self._bias_with, self.bias_terms), ignore_index=True)
        table[["size", "contrast", "se"]] *= abs(self.units.unit)
        tested = table["p"].dropna()
        table["p_holm"] = pd.Series(holm(tested.to_numpy()), tested.index)
        is_large = table["contrast"].abs() >= LARGE_BIAS * abs(self.units.unit)
        is_fault = is_large & (table["p_holm"] < BIAS_LEVEL)
        return table.assign(flag=np.select([~is_fault, table["contrast"] > 0], ["", HIGHER], LOWER))

    def _bias_with(self, term: str) -> pd.DataFrame:
        pair = self.bias_terms[term]
        sizes = bias_table(self.fit, pair).rename(columns={0: "first", 1: "second"})
        sizes = sizes[["first", "second", "ratings", "observed", "expected", "size", "t"]]
        sizes.insert(0, "term", term)
        chosen: Flags = self.sheets.fit.layout.taking_part & self.sheets.fit.has_expectation
        tests = bias_tests(self.sheets, *(facet.take(chosen) for facet in pair))
        return sizes.merge(tests, "left", ["first", "second"])

    @cached_property
    def biases_found(self) -> pd.DataFrame:
        """The largest flagged term of each `first`, as the others mirror it, largest first.

        Halo and keeping to the middle flatten every difference, so those raters are left out.
        """
        found = self.bias[self.bias["flag"] != ""]
        of_raters = [term for term, pair in self.bias_terms.items() if pair[0] is self.rater_facet]
        flattening = self.raters["rater"][self.raters["habit"].isin([CENTRAL, HALO])]
        found = found[~(found["term"].isin(of_raters) & found["first"].isin(flattening))]
        found = found.sort_values("contrast", key=abs, ascending=False, kind="stable")
        return found.drop_duplicates(["term", "first"])

    @cached_property
    def categories(self) -> pd.DataFrame:
        return category_table(self.fit, self.units)
