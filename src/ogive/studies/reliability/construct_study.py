"""One construct's reliability, as given and projected, in tables in the reported units."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ogive.adaptive.simulation.intervals import TAIL, t_quantile
from ogive.core.results import figure
from ogive.irt.bank import LEAST_VARIANCE
from ogive.irt.scoring.score_table import information_table
from ogive.irt.scoring.separation import Reliability, variance
from ogive.numerics.arrays import Floats, totals
from ogive.numerics.workers import Workers
from ogive.studies.reliability import length_curves
from ogive.studies.reliability.administered_test import Original
from ogive.studies.reliability.complete_test import CompleteTest
from ogive.studies.reliability.replications import CONQUEST, Projection, project, reliabilities

_FAR_LOWER = 0.6
# The estimates that can stand for the test as it was given, the best first.
_AS_ADMINISTERED = ("orig.EAP.pooled", "orig.EAP", "orig.WLE", "orig.MLE")
_INFLATED = "Inflated: the generating WLEs count their own error as true variance."
_NO_MAXIMUM = "Undefined: with guessing, some patterns of answers have no finite MLE."


def _prediction_interval(name: str, values: Floats) -> tuple[float, float]:
    """The interval in which one more replication falls, 95 times in 100."""
    if (count := len(values)) < 2:
        return np.nan, np.nan
    if (count + 1) * TAIL >= 1:  # with fewer, even the lowest and the highest are too close
        low, high = np.quantile(values, [TAIL, 1 - TAIL], method="weibull")
        return low, high
    reach = t_quantile(count - 1) * values.std(ddof=1) * (1 + 1 / count) ** 0.5
    least = -np.inf if name.endswith(("MLE", "WLE")) else 0
    most = np.inf if name.endswith(CONQUEST) else 1
    return max(values.mean() - reach, least), min(values.mean() + reach, most)


class Construct:
    """The reliability study of one construct.

    Attributes:
        original: The test as it was given.
        test: The test of every item.
        projections: "corrected", and "sim" (the source's) if there are WLEs to generate from.
    """

    def __init__(
        self, original: Original, replications: int, target: float, seed: int, workers: Workers
    ) -> None:
        self.original, self.target, self.seed = original, target, seed
        self.units, self.test = original.bank.units, CompleteTest(original.bank)
        self.projections: dict[str, Projection] = {}
        procedures = {"corrected": original.draw}
        if wle := original.measures.get("wle"):
            procedures["sim"] = lambda count, _: np.broadcast_to(
                wle.values, (count, len(wle.values))
            )
        for stream, (name, generate) in enumerate(procedures.items()):
            self.projections[name] = project(
                self.test,
                generate,
                weights=original.weights,
                replications=replications,
                seed=(seed, stream),
                workers=workers,
            )

    @cached_property
    def estimates(self) -> dict[str, Sequence[Reliability]]:
        """Every estimate of reliability by name: an entry for each replication, or just one."""
        original, test = self.original, self.test
        observed = reliabilities(original.measures, original.weights, original.prior_variance)
        estimates: dict[str, Sequence[Reliability]] = {
            f"orig.{name}": [reliability] for name, reliability in observed.items()
        }
        if original.pooled:
            estimates["orig.EAP.pooled"] = [original.pooled]
        populations = {"analytic": test.normal_nodes(test.population.variance)}
        if wle := original.measures.get("wle"):
            distinct, numbers = np.unique_inverse(wle.values)
            populations["analytic.empirical"] = distinct, totals(numbers, original.weights)
        for name, (measures, weights) in populations.items():
            true, error = test.analytic(measures, weights)
            estimates[name] = [Reliability(true + error, error)]
        for procedure, projection in self.projections.items():
            for name, replicated in projection.estimates.items():
                estimates[f"{procedure}.{name}"] = replicated
        if test.model.guesses.any():
            for name in estimates:
                if name.endswith("MLE"):
                    estimates[name] = [Reliability(note=_NO_MAXIMUM)] * len(estimates[name])
        return estimates

    def _shown_variance(self, squared_logits: float) -> str:
        scaled = self.units.unit**2 * squared_logits
        return figure(scaled, 2 if abs(scaled) > 0.05 else 3)

    def _above_one_note(self, procedure: str, mean: Reliability, values: Floats) -> str:
        often = ""
        if len(values) > 1:
            often = f" in {(values > 1).sum():,} of {len(values):,} replications"
        causes = {
            "sim": (
                f"the generating WLEs, with variance {self._shown_variance(self.wle_variance)}, "
                "are more spread out than that"
            ),
            "corrected": "a sample's variance can pass the population's by chance",
            "orig": (
                "that leaves out what groups or a regression explain, or was not estimated from "
                "these persons"
            ),
        }
        of_eaps = self._shown_variance(mean.observed_variance - mean.error_variance)
        of_model = self._shown_variance(mean.observed_variance)
        return (
            f"Above 1{often}: ConQuest divides the variance of the EAPs, {of_eaps}, by the model's "
            f"variance, {of_model}, and {causes[procedure]}."
        )

    def _notes(self, name: str, mean: Reliability, values: Floats) -> Iterator[str]:
        procedure, _, estimator = name.partition(".")
        if procedure == "sim":
            yield _INFLATED
        if np.isnan(values).all():
            yield mean.note or "Undefined: the measures do not vary."
        elif estimator == CONQUEST and np.nanmax(values) > 1:
            yield self._above_one_note(procedure, mean, values)
        elif name == "orig.EAP" and self.original.pooled:
            yield (
                "It counts what the groups or the regression say of a person. orig.EAP.pooled is "
                "the test's own."
            )
        elif procedure == "analytic" and mean.value < _FAR_LOWER * np.mean(
            [replication.value for replication in self.estimates["corrected.EAP"]]
        ):
            yield "Too low: a few persons far from every item dominate the mean of 1 / information."
        elif np.nanmean(values) < 0:
            error = self._shown_variance(mean.error_variance)
            observed = self._shown_variance(mean.observed_variance)
            yield (
                f"Negative: the mean error variance, {error}, exceeds the variance of the "
                f"measures, {observed}. With so few items for this spread of persons, the standard "
                "errors overstate how far the measures can stray. ConQuest prints 0."
            )

    @cached_property
    def wle_variance(self) -> float:
        wle = self.original.measures.get("wle")
        return variance(wle.values, self.original.weights) if wle else np.nan

    @cached_property
    def rows(self) -> dict[str, dict[str, Any]]:
        """The rows of `reliability.csv`, by estimate."""
        rows = {}
        for name, replicated in self.estimates.items():
            values = np.array([replication.value for replication in replicated])
            defined = values[~np.isnan(values)]
            variances = [(r.observed_variance, r.error_variance) for r in replicated]
            observed, error = np.mean(variances, axis=0)
            mean = Reliability(observed, error, replicated[0].note)
            error_variance = np.nan if name.endswith(CONQUEST) else mean.error_variance
            low, high = _prediction_interval(name, defined)
            rows[name] = {
                "estimate": name,
                "value": float(defined.mean()) if len(defined) else np.nan,
                "low": low,
                "high": high,
                "observed_variance": self.units.unit**2 * mean.observed_variance,
                "error_variance": self.units.unit**2 * error_variance,
                "note": " ".join(self._notes(name, mean, values)),
            }
        return rows

    @property
    def at_floor(self) -> bool:
        """Whether the population's variance is the least that can be estimated."""
        return self.test.population.variance < 1.001 * LEAST_VARIANCE

    def _headline_intervals(self) -> Floats:
        """The 95% intervals of the administered and the projected reliability, (2, low and high).

        They move the true variance by its sampling error, and hold the error variance still.
        """
        log_sd_error = self.original.log_sd_error
        if not log_sd_error < 1 or self.at_floor:
            return np.full((2, 2), np.nan)
        values = np.array([[self.rows[name]["value"]] for name in ("orig.EAP", "corrected.EAP")])
        # A replication strays no further than a new sample would.
        samples = np.array([[1], [1 + 1 / len(self.estimates["corrected.EAP"])]])
        errors = 2 * log_sd_error * np.sqrt(samples)
        true = values * np.exp(1.96 * errors * np.array([-1, 1]))
        return np.asarray(true / (true + 1 - values))

    @cached_property
    def headline(self) -> dict[str, Any]:
        """The construct's row of `constructs.csv`."""
        original, population = self.original, self.test.population
        given = next((name for name in _AS_ADMINISTERED if name in self.rows), None)
        administered, projected = self._headline_intervals().tolist()
        return {
            "items": len(original.bank.items),
            "persons": len(original.persons),
            "responses_each": original.mean_responses,
            "administered": self.rows[given]["value"] if given else np.nan,
            "administered_low": administered[0],
            "administered_high": administered[1],
            "administered_by": given,
            "projected": self.rows["corrected.EAP"]["value"],
            "projected_low": projected[0],
            "projected_high": projected[1],
            "mean": self.units.mean + self.units.unit * population.mean,
            "variance": self.units.unit**2 * population.variance,
            "wle_variance": self.units.unit**2 * self.wle_variance,
            "converged": original.converged,
        }

    @cached_property
    def plan(self) -> length_curves.Plan:
        return length_curves.plan(self.original.bank, self.target, self.seed)

    def lengths(self) -> pd.DataFrame:
        rows = [
            (design, self.target, *self.plan.items_needed(design, self.target))
            for design in length_curves.DESIGNS
        ]
        return pd.DataFrame(rows, columns=["design", "target", "items", "extrapolated"]).astype(
            {"items": "Int64"}
        )

    def items(self) -> pd.DataFrame:
        bank = self.original.bank
        places = {name: n for n, name in enumerate(self.plan.best_form, 1)}
        ranks = pd.array([places.get(name) for name in bank.names], "Int64")
        return pd.DataFrame(
            {
                "item": bank.names,
                "measure": self.units.measure(bank.model.locations),
                "best_form_order": ranks,
            }
        )

    def recovery(self) -> pd.DataFrame:
        table = pd.concat(
            {name: projection.recovery for name, projection in self.projections.items()},
            names=["procedure"],
        ).reset_index(0)
        scaled = {
            name: self.units.error(table[name].to_numpy()) for name in ("rmse", "reported_se")
        }
        return table.assign(
            measure=self.units.measure(table["measure"].to_numpy()),
            bias=self.units.unit * table["bias"],
            **scaled,
        )

    def persons(self) -> pd.DataFrame:
        """The persons' measures, with the first replication of each procedure."""
        units = self.units
        columns: dict[str, Any] = {"person": self.original.persons}
        for name, measures in self.original.measures.items():
            columns[name] = units.measure(measures.values)
            columns[f"{name}_se"] = units.error(measures.errors)
        for name, projection in self.projections.items():
            columns[f"{name}_generating"] = units.measure(projection.generating)
            columns[f"{name}_recovered"] = units.measure(projection.recovered.values)
            columns[f"{name}_se"] = units.error(projection.recovered.errors)
        return pd.DataFrame(columns)

    def information(self) -> pd.DataFrame:
        table = information_table(self.test.model, self.test.population, self.units)
        return table.drop(columns="expected_score")
