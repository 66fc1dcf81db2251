"""All the diagnostics of a calibration of several dimensions, each worked out on demand."""

from functools import cached_property

import numpy as np
import pandas as pd

from ogive.core.errors import InputError
from ogive.core.options.values import Names
from ogive.core.progress import tracked
from ogive.dimensions.estimates import DimensionEstimates
from ogive.irt.checks.dif_fields import comparisons
from ogive.studies.subscales import distinctness
from ogive.studies.subscales.placement import placement
from ogive.studies.subscales.shared_chance import SubscaleReview
from ogive.studies.subscales.subscale import subscale_of

FEWEST_ITEMS = 3


class DimensionChecks:
    """The evidence on each dimension, and on how they differ."""

    def __init__(self, joint: DimensionEstimates, dif_by: Names | None) -> None:
        self.joint, self.dif_by = joint, dif_by

    @cached_property
    def _outcomes(self) -> dict[str, SubscaleReview | str]:
        # A wrong field stops the run even if no dimension can be checked.
        comparisons(self.joint.reported.problem.data, self.dif_by)
        names = tracked("Checking the dimensions", self.joint.names)
        return {name: self._review(name) for name in names}

    def _review(self, name: str) -> SubscaleReview | str:
        joint = self.joint
        active = joint.reported.model.categories.active
        if (active & (joint.reported.dimension == joint.names.index(name))).sum() < FEWEST_ITEMS:
            return f"it has fewer than {FEWEST_ITEMS} items whose answers vary"
        try:
            subscale = subscale_of(joint, name)
        except InputError as error:
            reason = str(error).removeprefix(f"{joint.data_used.source}: ").partition(". ")[0]
            return f"on its items alone, {reason.removesuffix('.')}"
        if not subscale.converged:
            return "on its items alone, the estimation does not converge"
        return SubscaleReview(subscale, self.dif_by, len(joint.names))

    @property
    def reviews(self) -> dict[str, SubscaleReview]:
        """The usual checks, for each dimension whose items can stand alone."""
        return {n: found for n, found in self._outcomes.items() if not isinstance(found, str)}

    @property
    def unchecked(self) -> dict[str, str]:
        """The other dimensions, each with the reason."""
        return {n: found for n, found in self._outcomes.items() if isinstance(found, str)}

    @cached_property
    def placement(self) -> pd.DataFrame:
        return placement(self.joint)

    @cached_property
    def pairs(self) -> pd.DataFrame:
        return distinctness.pairs(self.joint)

    @cached_property
    def uneven_profiles(self) -> float:
        return distinctness.uneven_profiles(self.joint)

    @cached_property
    def models(self) -> pd.DataFrame:
        return distinctness.model_comparison(self.joint)

    @cached_property
    def subscales(self) -> pd.DataFrame:
        """Each dimension's reliability, jointly and alone, and its added value."""
        joint = self.joint
        alone = {n: r.result.estimation.reliability["EAP"] for n, r in self.reviews.items()}
        table = pd.DataFrame(
            {
                "dimension": joint.names,
                "items": np.bincount(joint.reported.dimension, minlength=len(joint.names)),
                "reliability": joint.measures.reliabilities(),
                "reliability_alone": [alone.get(name, np.nan) for name in joint.names],
            }
        )
        return table.join(distinctness.added_value(joint))

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every diagnostic. The usual ones are stacked, with the dimension in the first column."""
        by_table: dict[str, dict[str, pd.DataFrame]] = {}
        for dimension, review in self.reviews.items():
            link = {} if review.result.link is None else {"link": review.result.link}
            for name, table in (review.tables() | link).items():
                by_table.setdefault(name, {})[dimension] = table
        stacked = {
            name: pd.concat(parts, names=["dimension"]).reset_index(0).reset_index(drop=True)
            for name, parts in by_table.items()
        }
        return stacked | {
            "dimension_pairs": self.pairs,
            "dimension_models": self.models,
            "subscales": self.subscales,
            "item_placement": self.placement,
        }
