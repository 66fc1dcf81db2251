"""Several models of one set of responses, and which of them is worth having."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from ogive.core.errors import InputError
from ogive.core.progress import tracked
from ogive.core.results import Result
from ogive.data.responses import Responses, data_overview
from ogive.irt.calibration.agreement import Agreement
from ogive.irt.calibration.calibrating import calibrate
from ogive.irt.calibration.estimates import Estimates
from ogive.irt.calibration.model_comparison import compare_calibrations, gain_per_response
from ogive.irt.design.settings import Settings
from ogive.numerics.arrays import Floats

# A change of this many standard errors is worth about as much as a tenth more items.
NOTABLE_CHANGE = 0.3
# In log-likelihood for each response: each answer is then predicted 1% better.
NOTABLE_GAIN = 0.01
_USUAL_SHARES = (0.75, 0.5, 0.25)


@dataclass(frozen=True, kw_only=True)
class Challenge:
    """A model, set against the best of the simpler ones, which is the `holder`.

    Attributes:
        gain: In log-likelihood for each response, less what its further parameters gain by chance.
        bic_gain: How far its BIC is lower, at the effective sample size.
    """

    model: str
    holder: str
    gain: float
    bic_gain: float
    agreement: Agreement

    @property
    def is_supported(self) -> bool:
        return self.bic_gain > 0

    @property
    def matters(self) -> bool:
        return self.agreement.change_over_error >= NOTABLE_CHANGE or self.gain >= NOTABLE_GAIN

    @property
    def wins(self) -> bool:
        return self.is_supported and self.matters


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ComparedModels(Result):
    """The calibrations of one file under several models.

    Attributes:
        results: Each model's calibration, from the fewest parameters to the most.
        refusals: Why the other models could not be fitted.
        cut_scores: Those that were given, on the scale of the simplest model.
    """

    command: ClassVar[str] = "compare"

    results: dict[str, Estimates]
    refusals: dict[str, str]
    cut_scores: Floats | None

    @classmethod
    def run(
        cls, data: Responses, models: Sequence[str], settings: Settings, cuts: Floats | None
    ) -> Self:
        """The first model must be fitted. Any other that cannot be is listed with the reason."""
        results, refusals = {}, {}
        for model in tracked("Estimating", list(models)):
            try:
                result = calibrate(data, replace(settings, model=model, method="mml"))
                if not result.converged:
                    reason = result.estimation.stop_reason
                    raise data.error(f"the {result.model_name} did not converge: {reason}.")
                results[model] = result
            except InputError as error:
                if model == models[0]:
                    raise
                refusals[model] = str(error).removeprefix(f"{data.source}: ")

        def size_then_misfit(model: str) -> tuple[int, float]:
            estimation = results[model].estimation
            return estimation.parameters, round(estimation.deviance, 3)

        ordered = {model: results[model] for model in sorted(results, key=size_then_misfit)}
        return cls(results=ordered, refusals=refusals, cut_scores=cuts)

    @property
    def simplest(self) -> str:
        """The model that the tables set the others against."""
        return next(iter(self.results))

    @cached_property
    def challenges(self) -> list[Challenge]:
        """Each further model in turn, against the best so far."""
        holder, found = self.simplest, []
        for model, result in list(self.results.items())[1:]:
            held = self.results[holder]
            effect, size = held.estimation.design_effect, held.problem.groups.weight.sum()
            further = result.estimation.parameters - held.estimation.parameters
            drop = (held.estimation.deviance - result.estimation.deviance) / effect
            challenge = Challenge(
                model=model,
                holder=holder,
                gain=gain_per_response(held, result),
                bic_gain=drop - further * float(np.log(size / effect)),
                agreement=Agreement.of(held, result),
            )
            found.append(challenge)
            if challenge.wins:
                holder = model
        return found

    @property
    def best(self) -> str:
        """The model to use."""
        return next((one.model for one in reversed(self.challenges) if one.wins), self.simplest)

    @cached_property
    def agreements(self) -> dict[str, Agreement]:
        """Of each model with the simplest."""
        simplest = self.results[self.simplest]
        return {model: Agreement.of(simplest, result) for model, result in self.results.items()}

    @cached_property
    def models(self) -> pd.DataFrame:
        """Each model's fit, reliability, and agreement with the simplest."""
        names = list(self.results)
        table = compare_calibrations(list(self.results.values()))
        return table.drop(columns=["method", "populations"]).assign(
            model=names,
            against=table["against"].map(dict(enumerate(names))),
            best=[name == self.best for name in names],
        )

    @cached_property
    def measures(self) -> pd.DataFrame:
        """Each person's EAP under each model, on the scale of the simplest."""
        columns = {f"eap_{model}": found.second for model, found in self.agreements.items()}
        persons = self.results[self.simplest].persons[["person"]]
        return persons.assign(**columns, se=self.agreements[self.simplest].errors)

    @cached_property
    def cuts(self) -> pd.DataFrame:
        """How many persons each model moves across each cut. By default those are the quartiles."""
        result, weights = self.results[self.simplest], self.agreements[self.simplest].weights
        measures, weights = result.persons["measure"].to_numpy()[weights > 0], weights[weights > 0]
        cuts = self.cut_scores
        if cuts is None:
            shares = 1 - np.array(_USUAL_SHARES)
            cuts = np.unique(np.quantile(measures, shares, weights=weights, method="inverted_cdf"))
        rows = []
        for model in list(self.results)[1:]:
            for cut in cuts.tolist():
                above = float(np.average(measures.round(9) >= round(cut, 9), weights=weights))
                rows.append((model, cut, above, self.agreements[model].share_changing_sides(above)))
        return pd.DataFrame(rows, columns=["model", "cut", "share_at_or_above", "changing_sides"])

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"models": self.models, "measures": self.measures, "cuts": self.cuts}

    def preview(self) -> pd.DataFrame:
        return self.models[
            ["model", "parameters", "bic", "reliability", "correlation", "change_over_error"]
        ]

    @property
    def notes(self) -> list[str]:
        """The calibrations' notes. One that is not common to all names its models."""
        models_of: dict[str, list[str]] = {}
        for model, result in self.results.items():
            for note in result.notes:
                models_of.setdefault(note, []).append(model)
        return [
            note
            if len(models) == len(self.results)
            else f"Calibrating by {', '.join(models)}: {note}"
            for note, models in models_of.items()
        ]

    @cached_property
    def summary(self) -> dict[str, Any]:  # type: ignore[override]
        """The facts above as one mapping, as in `summary.json`."""
        return self._summary()

    def _summary(self) -> dict[str, Any]:
        return self.results[self.simplest].data_used.as_summary() | {
            "models": list(self.results),
            "best": self.best,
            "not_applicable": dict(self.refusals),
            "notes": self.notes,
        }

    def overview(self) -> list[tuple[str, str]]:
        fitted = (f"{model} ({result.model_name})" for model, result in self.results.items())
        return [*data_overview(self.summary), ("Models", f"{', '.join(fitted)}; by MML")]
