"""All the diagnostics of one calibration, each worked out when it is first asked for."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass

import numpy as np
import pandas as pd

from ogive.core.options.values import Names
from ogive.irt.calibration.estimates import Estimates
from ogive.irt.checks.andersen import andersen
from ogive.irt.checks.classification import decisions, targeting
from ogive.irt.checks.conditional_fit import conditional_fit, item_trait
from ogive.irt.checks.dependence import dimensionality, loadings, local_dependence
from ogive.irt.checks.dif_tests import dif
from ogive.irt.checks.discrimination import discrimination
from ogive.irt.checks.item_analysis import classical, options
from ogive.irt.checks.misfit import item_fit, person_misfit, unexpected_responses
from ogive.irt.checks.overall_fit import overall_fit
from ogive.irt.checks.rating_scales import categories, observed_scores
from ogive.irt.checks.set_differences import MOST_ITEMS
from ogive.irt.checks.slope_faults import surely_flat
from ogive.irt.checks.summed_score_fit import s_x2
from ogive.irt.checks.unidimensionality import t_tests, variance_explained
from ogive.numerics.arrays import Floats


@dataclass(frozen=True)
class Check:
    """A diagnostic table, and when a calibration has it.

    Attributes:
        table: The function of `ogive.diagnostics`, whose name the table takes.
        arguments: Those that follow the result, from the run's own options.
        applies: Whether it can be worked out at all. If not, the table is empty.
        is_saved: Whether it is among the files. Most are if they have any rows.
    """

    table: Callable[..., pd.DataFrame]
    _: KW_ONLY
    arguments: Callable[[Review], tuple[object, ...]] = lambda review: ()
    applies: Callable[[Review], bool] = lambda review: True
    is_saved: Callable[[Review], bool] | None = None


CHECKS = {
    check.table.__name__: check
    for check in (
        Check(item_fit, is_saved=lambda review: review.is_rasch),
        Check(s_x2, is_saved=lambda review: not review.is_rasch),
        Check(overall_fit, is_saved=lambda review: not review.is_rasch),
        Check(conditional_fit, is_saved=lambda review: review.has_conditional_tests()),
        Check(item_trait, is_saved=lambda review: review.has_conditional_tests()),
        Check(classical),
        Check(categories),
        Check(options),
        Check(observed_scores),
        Check(targeting),
        Check(person_misfit, is_saved=lambda review: True),
        Check(unexpected_responses, is_saved=lambda review: True),
        Check(dimensionality),
        Check(loadings),
        Check(t_tests),
        Check(variance_explained, applies=lambda review: review.is_rasch),
        Check(local_dependence),
        Check(dif, arguments=lambda review: (review.dif_by,)),
        Check(andersen, arguments=lambda review: (review.dif_by,)),
        Check(
            decisions,
            arguments=lambda review: (review.cuts,),
            applies=lambda review: review.cuts is not None,
        ),
        Check(
            discrimination,
            applies=lambda review: review.is_rasch,
            is_saved=lambda review: review.has_misfit(),
        ),
    )
}


class Review:
    """The diagnostics of one calibration, with the run's own options.

    `review["item_fit"]` is `ogive.diagnostics.item_fit(result)`.
    """

    def __init__(self, result: Estimates, dif_by: Names | None) -> None:
        self.result: Estimates = result
        self.dif_by: Names | None = dif_by
        self.cuts: Floats | None = np.array(result.cuts) if result.cuts else None
        self._tables: dict[str, pd.DataFrame] = {}

    def __getitem__(self, name: str) -> pd.DataFrame:
        if name not in self._tables:
            check = CHECKS[name]
            if check.applies(self):
                self._tables[name] = check.table(self.result, *check.arguments(self))
            else:
                self._tables[name] = pd.DataFrame()
        return self._tables[name]

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every diagnostic that applies to these data."""
        return {
            name: self[name]
            for name, check in CHECKS.items()
            if (check.is_saved(self) if check.is_saved else len(self[name]))
        }

    @property
    def is_rasch(self) -> bool:
        """If so, items are judged by mean squares. A free slope would take up what those show."""
        return self.result.item_model.is_rasch

    @property
    def is_short(self) -> bool:
        """Whether the test is as short as a questionnaire, so that its further checks are cheap."""
        return len(self.result.items) <= MOST_ITEMS

    def has_conditional_tests(self) -> bool:
        """Whether they are in the report and the folder. In Python a longer test has them too."""
        return self.is_rasch and self.is_short and len(self["conditional_fit"]) > 0

    def erratic_items(self) -> pd.Series:
        """The names of the items whose answers are mostly noise, or stray from their curves."""
        if self.is_rasch:
            return self["item_fit"]["item"][self["item_fit"]["flag"] == "underfit"]
        return self["s_x2"]["item"][self["s_x2"]["flagged"] | surely_flat(self.result)]

    def has_misfit(self) -> bool:
        """Whether there is anything for unequal slopes to explain. Only then are they fitted."""
        return self.is_rasch and bool(
            self["item_fit"]["flag"].ne("").any() or self["dimensionality"]["flagged"].any()
        )
