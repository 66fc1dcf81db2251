"""What a calibration of several dimensions found."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ogive.core.errors import counted
from ogive.core.records import DataUsed
from ogive.core.results import WithPersons, figure
from ogive.data.responses import Responses, data_overview
from ogive.data.scoring.blanks import Scored
from ogive.dimensions.accuracy import Accuracy
from ogive.dimensions.reported import ReportedFit
from ogive.dimensions.scoring import JointMeasures
from ogive.irt.calibration.records import Estimation
from ogive.irt.models.table import MODELS

_TABLES = ("dimensions", "items", "steps", "persons", "reliability", "populations", "regression")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class DimensionEstimates(WithPersons):
    """What a calibration of several dimensions found. Tables are in the reported units.

    Attributes:
        dimensions: The latent covariance and correlation of each pair, with their errors.
        items: Each item's dimension, measure and fit.
        steps: Each step's difficulty.
        persons: Each person's EAP and its error on every dimension.
        reliability: Of each dimension's EAPs.
        populations: Each group's mean and variance on every dimension.
        regression: The latent regression of every dimension, if there is one.
        data_used: What was read, and how it was used.
        estimation: The model, and how the estimation went. Its reliabilities are by dimension.
        accuracy: How the measures were integrated out, and with what error.
        as_read: The responses before they were scored and repaired.
        scored: The same afterwards.
        reported: The fit, in logits.
        measures: The persons' posteriors, in logits.
    """

    command: ClassVar[str] = "calibrate"

    dimensions: pd.DataFrame
    items: pd.DataFrame
    steps: pd.DataFrame
    persons: pd.DataFrame
    reliability: pd.DataFrame
    populations: pd.DataFrame
    regression: pd.DataFrame | None
    data_used: DataUsed
    estimation: Estimation
    accuracy: Accuracy
    as_read: Responses
    scored: Scored
    reported: ReportedFit
    measures: JointMeasures

    @property
    def names(self) -> list[str]:
        """Of the dimensions."""
        return list(self.reported.fit.names)

    @property
    def converged(self) -> bool:
        return self.estimation.converged

    @property
    def correlations(self) -> pd.DataFrame:
        """The latent correlations as a square table."""
        values = self.dimensions["correlation"].to_numpy().reshape(len(self.names), -1)
        return pd.DataFrame(values, pd.Index(self.names), pd.Index(self.names))

    @cached_property
    def summary(self) -> dict[str, Any]:  # type: ignore[override]
        """The records above as one mapping, as in `summary.json`."""
        summary = self.data_used.as_summary() | self.estimation.as_summary()
        del summary["population_mean"], summary["population_variance"]
        return summary | self.accuracy.as_summary() | {"dimensions": self.names}

    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: table for name in _TABLES if (table := getattr(self, name)) is not None}

    @property
    def model_name(self) -> str:
        model, categories = MODELS[self.estimation.model], self.reported.model.categories
        if model.curves.is_rasch and categories.top[categories.active].max() == 1:
            return "dichotomous Rasch model"
        return model.title

    def overview(self) -> list[tuple[str, str]]:
        estimation = self.estimation
        ending = "converged" if self.converged else "NOT CONVERGED"
        model = (
            f"{self.model_name} of {len(self.names)} dimensions, MML; {ending} after "
            f"{counted(estimation.iterations, 'iteration')}"
        )
        fit = (
            f"deviance {figure(estimation.deviance)}, "
            f"{counted(estimation.parameters, 'parameter')}, AIC {figure(estimation.aic)}, "
            f"BIC {figure(estimation.bic)}"
        )
        reliabilities = (f"{name} {figure(v)}" for name, v in estimation.reliability.items())
        return [
            *data_overview(self.summary),
            ("Model", model),
            ("Fit", fit),
            ("Integration", self.accuracy.phrase()),
            ("Reliability", f"of the joint EAPs: {', '.join(reliabilities)}"),
        ]

    def preview(self) -> pd.DataFrame:
        pairs = np.triu(np.ones((len(self.names),) * 2, bool), 1).ravel()
        return self.dimensions[pairs].filter(regex="^dimension|other|correlation")
