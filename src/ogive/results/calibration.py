"""What `ogive.calibrate` returns: the estimates, with their diagnostics and report on demand."""

from copy import copy
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import pandas as pd

from ogive.banks.reporting.conversion import conversion_table, scoring_key
from ogive.core.options.values import Names
from ogive.irt.calibration.estimates import Estimates
from ogive.irt.checks.classification import levels
from ogive.irt.checks.review import Review
from ogive.numerics.arrays import Floats
from ogive.present.calibration.findings import find
from ogive.results.reviewed import Reviewed
lazy from ogive.present.calibration.report import calibration_report

_MOST_CONVERTED_FORMS = 20


def with_levels(persons: pd.DataFrame, cuts: Floats | None) -> pd.DataFrame:
    """The table, with each person's `level` if there are cut scores."""
    if cuts is None:
        return persons
    # Cuts that were asked for stand in place of the levels of a reporting scale.
    persons = persons.drop(columns="level", errors="ignore")
    persons.insert(list(persons).index("se") + 1, "level", levels(persons["measure"], cuts))
    return persons


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Calibration(Estimates, Reviewed):
    """The result of `ogive.calibrate`. Each table that `ogive.save` writes is an attribute.

    The diagnostic tables are worked out when they are first asked for, on `sample`.

    Attributes:
        dif_by: The person fields that were asked for as `dif`. None stands for the usual ones.
    """

    dif_by: Names | None = None

    @classmethod
    def of(cls, estimates: Estimates, dif: Names | None, cuts: Floats | None) -> Self:
        """These estimates, to be checked across these person fields and at these cut scores."""
        parts = {field.name: getattr(estimates, field.name) for field in fields(Estimates)}
        if cuts is not None:
            parts |= {"persons": with_levels(estimates.persons, cuts), "cuts": tuple(cuts.tolist())}
        return cls(**parts, dif_by=dif)

    @cached_property
    def review(self) -> Review:
        """All the diagnostics, by name."""
        # With a copy there is no cycle, so a large result is freed as soon as it is dropped.
        return Review(copy(self.sample), self.dif_by)

    @cached_property
    def findings(self) -> pd.DataFrame:
        """What is wrong with the test and what to do about it, problems first."""
        return find(self.review)

    def report(self) -> str:
        """The report as one HTML page that needs no network."""
        return calibration_report(self.review, self.findings, self.conversion_tables())

    def diagnostic_tables(self) -> dict[str, pd.DataFrame]:
        return self.review.tables() | self.conversion_tables()

    def conversion_tables(self) -> dict[str, pd.DataFrame]:
        """The two tables for scoring by hand, which are saved for a short test with few forms."""
        if not (self.review.is_short and 0 < len(self.forms_sat) <= _MOST_CONVERTED_FORMS):
            return {}
        return {"conversion": self.conversion, "scoring_key": self.scoring_key}

    @cached_property
    def conversion(self) -> pd.DataFrame:
        """Each raw score's measure, and its place from 0 to 100. It is empty without forms."""
        return conversion_table(self)

    @cached_property
    def scoring_key(self) -> pd.DataFrame:
        """What each answer adds to the raw score of `conversion`, after reversals and repairs."""
        return scoring_key(self.form_bank)

    @property
    def item_fit(self) -> pd.DataFrame:
        """Each item's mean squares, beside limits simulated for this sample."""
        return self.review["item_fit"]

    @property
    def conditional_fit(self) -> pd.DataFrame:
        """Each item's infit and outfit given the raw scores, with a test. Rasch models only."""
        return self.review["conditional_fit"]

    @property
    def item_trait(self) -> pd.DataFrame:
        """One chi-square for the conditional fit of all the items."""
        return self.review["item_trait"]

    @property
    def s_x2(self) -> pd.DataFrame:
        """Each item's S-X², with its effect size. It needs a fit by MML."""
        return self.review["s_x2"]

    @property
    def overall_fit(self) -> pd.DataFrame:
        """M2 or C2, with RMSEA and SRMSR. It needs a fit by MML."""
        return self.review["overall_fit"]

    @property
    def classical(self) -> pd.DataFrame:
        """Each item's mean, SD, facility, item-rest correlation and alpha without it."""
        return self.review["classical"]

    @property
    def discrimination(self) -> pd.DataFrame:
        """Each item's slope if it could have its own, over the mean. It is empty with slopes."""
        return self.review["discrimination"]

    @property
    def categories(self) -> pd.DataFrame:
        """How each category of each rating scale works."""
        return self.review["categories"]

    @property
    def options(self) -> pd.DataFrame:
        """Who chose each option of the keyed items. It is empty without a key."""
        return self.review["options"]

    @property
    def observed_scores(self) -> pd.DataFrame:
        """Each item's observed and expected mean score, in groups by measure."""
        return self.review["observed_scores"]

    @property
    def targeting(self) -> pd.DataFrame:
        """Where the persons lie against the items."""
        return self.review["targeting"]

    @property
    def person_misfit(self) -> pd.DataFrame:
        """The persons whose answers are too erratic, the worst first."""
        return self.review["person_misfit"]

    @property
    def unexpected_responses(self) -> pd.DataFrame:
        """The responses with the largest standardised residuals."""
        return self.review["unexpected_responses"]

    @property
    def dimensionality(self) -> pd.DataFrame:
        """The strongest principal components of the residuals."""
        return self.review["dimensionality"]

    @property
    def loadings(self) -> pd.DataFrame:
        """Each item's correlation with the first residual contrasts."""
        return self.review["loadings"]

    @property
    def t_tests(self) -> pd.DataFrame:
        """Smith's share of significant t-tests, beside what chance gives. Rasch models only."""
        return self.review["t_tests"]

    @property
    def variance_explained(self) -> pd.DataFrame:
        """The share of the responses' variance that the measures explain. Rasch models only."""
        return self.review["variance_explained"]

    @property
    def local_dependence(self) -> pd.DataFrame:
        """Yen's Q3 for the pairs of items nearest to or beyond their limit."""
        return self.review["local_dependence"]

    @property
    def dif(self) -> pd.DataFrame:
        """Differential item functioning across `dif_by`. It is empty without such fields."""
        return self.review["dif"]

    @property
    def andersen(self) -> pd.DataFrame:
        """Andersen's likelihood-ratio tests. It is empty unless the method was CML."""
        return self.review["andersen"]

    @property
    def decisions(self) -> pd.DataFrame:
        """How sure decisions at the cut scores are. It is empty without `cuts`."""
        return self.review["decisions"]
