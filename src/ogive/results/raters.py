"""What `ogive.calibrate` returns with `facets`."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ogive.core.advice import Fix, Note, option
from ogive.core.columns.raters import CHANGED, SEPARATION
from ogive.core.errors import counted, listing
from ogive.core.results import WithPersons, figure
from ogive.irt.bank import Units
from ogive.numerics.arrays import ratio
from ogive.present.findings import Finding
from ogive.present.page import Section, Table
from ogive.present.raters import findings_design
from ogive.raters.agreement import agreement_table
from ogive.raters.bank import RaterBank, bank_of
from ogive.raters.elements import (
    element_table,
    facet_separation,
    fair_averages,
    interaction_table,
    person_population,
    separation,
    threshold_table,
)
from ogive.raters.fitting import FacetFit
from ogive.raters.persons import rated_persons, with_levels, with_person_fields
from ogive.raters.precision import Precision
from ogive.raters.summary import described, ratings_overview
from ogive.results.rater_review import RaterReview

# With fewer ratings than this for each person, JMLE's stretch is over about 2%.
_ENOUGH_FOR_JMLE = 50


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RaterCalibration(RaterReview, WithPersons):
    """A many-facet calibration. Tables are in the reported units.

    Attributes:
        fit: The estimates, in logits.
        cuts: The cut scores, in the reported units.
        bias_by: The bias terms that were asked for. Each names facets, or columns of the data.
        time: The column that says when each rating was given.
        parent: The bank that gave the anchors.
    """

    command: ClassVar[str] = "calibrate"

    fit: FacetFit
    units: Units
    estimator: str
    cuts: tuple[float, ...] = ()
    seed: int = 0
    bias_by: tuple[tuple[str, ...], ...] = ()
    time: str | None = None
    parent: RaterBank | None = None

    @cached_property
    def facets(self) -> pd.DataFrame:
        """Each element's measure, fit and averages. A higher measure is more severe."""
        tables = [element_table(self.fit, facet, self.units) for facet in self.fit.ratings.facets]
        return self.precision.elements(pd.concat(tables, ignore_index=True))

    @cached_property
    def precision(self) -> Precision:
        """The errors and the reliability, allowing for ratings that share an essay or a rater."""
        persons = rated_persons(self.fit, self.estimator, self.units)
        return Precision(self.fit, persons, self.estimator, self.units)

    @cached_property
    def thresholds(self) -> pd.DataFrame:
        """Those of each rating scale."""
        return threshold_table(self.fit, self.units)

    @cached_property
    def interactions(self) -> pd.DataFrame:
        """The model's terms for pairs of elements, if it has any."""
        return interaction_table(self.fit, self.units)

    @cached_property
    def persons(self) -> pd.DataFrame:  # type: ignore[override]
        """Each person's measure and fair score."""
        persons = self.precision.persons
        if self.cuts:
            cuts = np.array(self.cuts)
            persons = with_levels(persons, self.fit, self.estimator, self.units, cuts)
        return with_person_fields(persons, self.fit.ratings)

    @cached_property
    def changed(self) -> pd.DataFrame:
        """With cuts: the persons whose level depends on allowing for the raters that they drew."""
        names = [column.name for column in CHANGED.columns]
        if "unadjusted_level" not in self.persons:
            return pd.DataFrame(columns=names)
        differs = (self.persons["level"] != self.persons["unadjusted_level"]).fillna(False)
        return self.persons.loc[differs, names].reset_index(drop=True)

    @cached_property
    def separation(self) -> pd.DataFrame:
        """For the persons and each facet: how far its elements differ beyond their errors."""
        ratings = self.fit.ratings
        # An EAP's spread is the true one less its error, so the formula needs another measure.
        name = self.estimator if self.estimator in ("wle", "mle") else "wle"
        measures, errors = (self.persons[n].to_numpy() for n in (name, f"{name}_se"))
        rows = {ratings.persons.name: separation(measures, errors)}
        rows |= {f.name: facet_separation(self.fit, f, self.units) for f in ratings.facets}
        table = pd.DataFrame([{"facet": facet} | row for facet, row in rows.items()])
        return table.reindex(columns=[c.name for c in SEPARATION.columns]).astype({"df": "Int64"})

    @cached_property
    def agreement(self) -> pd.DataFrame:
        """How often each rater gave the same rating as another, and how often the model expects."""
        fit = self.fit
        if fit.ratings.rater is None:
            return pd.DataFrame()
        table = agreement_table(fit, fit.ratings.facet(fit.ratings.rater), fit.has_expectation)
        shares = {
            f"{name}_share": ratio(table[name].to_numpy(), table["opportunities"].to_numpy())
            for name in ("exact", "expected")
        }
        return table.assign(**shares)

    @cached_property
    def bank(self) -> RaterBank | None:
        """For scoring new ratings. There is none unless the ratings were read from a table."""
        if self.fit.ratings.occasions is None:
            return None
        bank = bank_of(self.fit, self.units, self.estimator)
        errors = self.precision.summary
        bank = replace(bank, error_factor=max(errors["se"] / errors["se_if_independent"], 1))
        return bank.grown_from(self.parent) if self.parent else bank

    @cached_property
    def summary(self) -> dict[str, Any]:  # type: ignore[override]
        fit, population = self.fit, person_population(self.fit)
        return described(fit.ratings) | {
            "method": fit.model.method,
            "estimator": self.estimator,
            "rater": fit.ratings.rater,
            "thresholds": list(fit.model.thresholds),
            "interactions": [list(pair) for pair in fit.model.interactions],
            "converged": fit.convergence.converged,
            "iterations": len(fit.convergence.log_likelihoods) - 1,
            "log_likelihood": fit.convergence.log_likelihoods[-1],
            "deviance": -2 * fit.convergence.log_likelihoods[-1],
            "scale_mean": self.units.mean,
            "scale_unit": self.units.unit,
            "population_mean": self.units.measure(float(population.means[0])),
            "population_variance": float(self.units.error(population.sds)[0] ** 2),
            **self.precision.summary,
            "agreement": self._whole_agreement(),
            "cuts": list(self.cuts),
            "changed": len(self.changed) if self.cuts else None,
            "seed": self.seed,
            "notes": [*fit.ratings.notes, *self._notes()],
        }

    def _whole_agreement(self) -> dict[str, float] | None:
        if self.agreement.empty or not (pairs := int(self.agreement["opportunities"].sum())):
            return None
        exact, expected = (float(self.agreement[n].sum() / pairs) for n in ("exact", "expected"))
        return {"pairs": pairs // 2, "exact_share": exact, "expected_share": expected}

    def _notes(self) -> list[str]:
        fit, notes = self.fit, list[str]()
        if not fit.convergence.converged:
            notes.append(
                f"The estimates have not converged ({fit.convergence.reason}), so do not use them. "
                f"Check that the raters overlap, or raise {option('max_iterations')}."
            )
        counts = fit.ratings.persons.sums(fit.layout.taking_part)
        typical = float(np.median(counts[counts > 0]))
        is_held = fit.ratings.persons.name in fit.model.anchors
        if fit.population is None and typical < _ENOUGH_FOR_JMLE and not is_held:
            fix = Fix(method="mml")
            text = (
                f"With {counted(typical, 'rating')} for each person, JMLE stretches the measures "
                "away from their mean, so intervals from its errors miss the true severities too "
                f"often. For intervals, calibrate with {fix}."
            )
            notes.append(Note(text, fix))
        extreme = self.facets[self.facets["status"].isin(["minimum score", "maximum score"])]
        if len(extreme):
            notes.append(
                "Only lowest or only highest ratings, which measure nobody: "
                f"{listing(extreme['facet'] + ' ' + extreme['element'])}."
            )
        return notes

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {
            "facets": self.facets,
            "persons": self.persons,
            "thresholds": self.thresholds,
            "separation": self.separation,
            **self.precision.tables(),
        }
        optional = {"agreement": self.agreement, "interactions": self.interactions}
        tables |= {name: table for name, table in optional.items() if len(table)}
        return tables | ({"changed": self.changed} if self.cuts else {})

    def design_findings(self) -> list[Finding]:
        return list(findings_design.design_findings(self.precision))

    def further_sections(self) -> list[Section]:
        sections = [Section("Separation", [Table.of(self.separation, SEPARATION)])]
        if self.cuts:
            sections.append(
                Section("At the cuts", [f"{self._cuts_line()}. changed.csv lists them."])
            )
        return [*sections, *findings_design.design_sections(self.precision)]

    def preview(self) -> pd.DataFrame:
        return self.facets[["facet", "element", "measure", "se", "infit", "outfit", "fair_average"]]

    def overview(self) -> list[tuple[str, str]]:
        summary = self.summary
        lines = [*ratings_overview(summary), ("Model", self._model_line())]
        for row in self.separation.dropna(subset="sd").to_dict("records"):
            if row["facet"] == self.fit.ratings.persons.name:
                lines.append(("Persons", self._persons_line()))
            else:
                lines.append((row["facet"], self._facet_line(row["facet"], row["sd"], row["p"])))
        if agreement := summary["agreement"]:
            text = (
                f"{agreement['exact_share']:.0%} of {counted(agreement['pairs'], 'pair')} of "
                f"ratings are the same; independent raters would reach "
                f"{agreement['expected_share']:.0%}"
            )
            lines.append(("Agreement", text))
        return lines + ([("Cuts", self._cuts_line())] if self.cuts else [])

    def _model_line(self) -> str:
        model, summary = self.fit.model, self.summary
        parts = ["Many-facet Rasch", counted(len(self.fit.layout.scales), "rating scale")]
        parts += [f"terms for {' x '.join(pair)}" for pair in model.interactions]
        if anchored := sum(map(len, model.anchors.values())):
            parts.append(counted(anchored, "anchor"))
        if model.group_anchors:
            parts.append(counted(len(model.group_anchors), "anchored group"))
        ending = "converged in" if summary["converged"] else "NOT converged after"
        iterations = counted(summary["iterations"], "iteration")
        return f"{', '.join(parts)}. {model.method.upper()}, {ending} {iterations}"

    def _persons_line(self) -> str:
        summary = self.summary
        return (
            f"mean {figure(summary['population_mean'])}, "
            f"SD {figure(summary['population_variance'] ** 0.5)}. Reliability "
            f"{findings_design.reliability_in_words(self.precision)}"
        )

    def _facet_line(self, name: str, sd: float, p: float) -> str:
        rows = self.facets[self.facets["facet"] == name].dropna(subset="measure")
        rows = rows.sort_values("measure", ascending=self.units.unit > 0)
        words = ("most lenient", "most severe")
        if name != self.fit.ratings.rater:
            words = ("easiest", "hardest")
        ends = (
            f"{word} {rows['element'].iloc[end]} ({figure(rows['measure'].iloc[end])})"
            for word, end in zip(words, (0, -1), strict=True)
        )
        test = "p < 0.001" if p < 0.001 else f"p = {figure(p, 3)}"
        verdict = "They differ" if p < 0.05 else "They may all be alike"
        return f"SD {figure(sd)}; {', '.join(ends)}" + (f". {verdict} ({test})" if p == p else "")

    def _cuts_line(self) -> str:
        logits = self.units.logit(np.array(self.cuts))
        fair = fair_averages(self.fit, self.fit.ratings.persons, logits)
        cuts = (
            f"{cut:g} (fair average {figure(f)})" for cut, f in zip(self.cuts, fair, strict=True)
        )
        raised = int((self.changed["level"] > self.changed["unadjusted_level"]).sum())
        return (
            f"{', '.join(cuts)}. Allowing for their raters moves {counted(raised, 'person')} up a "
            f"level and {len(self.changed) - raised:,} down"
        )
