"""Simulated tests on a scale: the truth is a logit, and a test is judged by its RMSE."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ogive.adaptive.simulation.accuracy import mean_with_error, share_with_error
from ogive.adaptive.simulation.batch import Record
from ogive.adaptive.simulation.trait_simulation import (
    Figures,
    FullResults,
    TraitSimulation,
    no_population_note,
)
from ogive.core.results import figure
from ogive.data.responses import Responses
from ogive.data.score_matrix import ScoreMatrix
from ogive.irt.bank import Bank, as_populations
from ogive.irt.design.score_groups import ScoreGroups
from ogive.irt.population.normal import Priors
from ogive.irt.population.plausible_values import draw_from_posteriors
from ogive.irt.scoring import measuring
from ogive.irt.scoring.person_measures import posterior_means
from ogive.numerics.arrays import Flags, Floats, ratio

_BIN_LOGITS = 0.5
_MOST_EXACT_LEVELS = 41
# With slopes from fewer persons, 95% intervals held under 94% of simulated measures.
_FEW_FOR_SLOPES = 300


class ScaleSimulation(TraitSimulation[Bank]):
    """The examinees, figures and words of simulated tests on a scale."""

    main_figure = "rmse"

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        population = self.bank.known_population
        return np.asarray(rng.normal(population.mean, population.variance**0.5, count))

    def draw_from_priors(self, priors: Floats, rng: np.random.Generator) -> Floats:
        return np.asarray(rng.normal(*priors.T))

    def on_bank(self, as_read: Responses) -> tuple[Responses, ScoreMatrix]:
        bank = self.bank
        data, scored, _, _ = measuring.on_bank(as_read, bank)
        coded = scored.scoring.renumber(data.positions_in(bank.names), len(bank.items))
        return data, bank.model.categories.recode(coded)

    def full_results(self, matrix: ScoreMatrix, rng: np.random.Generator) -> FullResults:
        model = self.bank.posterior_model
        groups = ScoreGroups(matrix, model.categories)
        priors = Priors.alike(as_populations([self.bank.known_population.prior]), len(groups))
        means, shares = posterior_means(model, groups, priors), rng.random(matrix.n_persons)
        draws = draw_from_posteriors(
            model, groups, priors, lambda persons: shares[None, persons], 1
        )
        return FullResults(
            estimates=means.values[groups.of_person],
            sds=means.errors[groups.of_person],
            draws=draws[0],
        )

    def recovery(
        self, record: Record, position: int = -1, among: Flags | slice = slice(None)
    ) -> Figures:
        errors, squares = _errors(record, self.bank, position)
        return _root_mean(squares[among]) | mean_with_error("bias", errors[among])

    def difference(self, record: Record, first: Record) -> Figures:
        squares, first_squares = _errors(record, self.bank)[1], _errors(first, self.bank)[1]
        sum_of_roots = max(float(squares.mean() ** 0.5 + first_squares.mean() ** 0.5), 1e-300)
        return mean_with_error("difference", (squares - first_squares) / sum_of_roots)

    def agreement(self, record: Record) -> float:
        """The correlation with the measures from all the responses."""
        short, full = record.estimates[-1], record.examinees.full_estimate
        return float(_squared_correlation(short, full) ** 0.5)

    def further_figures(self, record: Record) -> Figures:
        return _scale_figures(record, self.bank)

    def tables(self) -> Mapping[str, Callable[[Record], pd.DataFrame]]:
        return {"conditional": partial(_along_scale, bank=self.bank)}

    def item_columns(self, record: Record) -> dict[str, Any]:
        model = self.bank.model
        columns = {"measure": self.bank.units.measure(model.locations)}
        return columns if model.is_rasch else columns | {"slope": model.slopes}

    def truth_columns(self, record: Record) -> dict[str, Any]:
        return {"true_measure": self.bank.units.measure(record.examinees.best_known)}

    def items_in_words(self) -> str:
        if self.bank.is_rasch:
            return "(Rasch)"
        return f"({', '.join(name.upper() for name in dict.fromkeys(self.bank.item_models))})"

    def population_in_words(self) -> str:
        population, units = self.bank.known_population, self.bank.units
        return (
            f"normal with mean {figure(units.measure(population.mean))} and SD "
            f"{figure(abs(units.unit) * population.variance**0.5)}"
        )

    def accuracy_in_words(self, figures: Mapping[str, float]) -> str:
        words = (
            f"RMSE {figure(figures['rmse'], 3)} (SE {figure(figures['rmse_se'], 3)}), bias "
            f"{figure(figures['bias'], 3)}"
        )
        if "cut_accuracy" in figures:
            words += f", {figures['cut_accuracy']:.1%} on the right side of the cut"
        return words

    def notes(self) -> list[str]:
        notes = []
        if self.bank.population is None:
            notes.append(no_population_note("mean 0 and SD 1 logit"))
        if self.bank.scale_error and self.bank.scale_error.steps > 0.01:
            notes.append(
                "The bank comes from a small sample, and each stated error includes the bank's "
                "own. The simulation takes its items as true, so a real test will be less accurate."
            )
        takes_slopes_as_exact = not (self.bank.is_rasch or self.bank.scale_error)
        if takes_slopes_as_exact and (self.bank.persons or np.inf) < _FEW_FOR_SLOPES:
            notes.append(
                f"The slopes come from under {_FEW_FOR_SLOPES} persons, and an adaptive test "
                "favours those that came out too steep by chance. A real test will be less "
                "accurate than this simulation, and than its own stated errors."
            )
        return notes


def _root_mean(squares: Floats) -> dict[str, float]:
    square, error = mean_with_error("square", squares).values()
    return {"rmse": square**0.5, "rmse_se": float(ratio(error, 2 * square**0.5))}


def _errors(record: Record, bank: Bank, position: int = -1) -> tuple[Floats, Floats]:
    """Each examinee's error and its square; for a real person, their posterior means."""
    people = record.examinees
    errors = bank.units.unit * (record.estimates[position] - people.best_known)
    if people.full_sd is None:
        return errors, errors**2
    return errors, errors**2 + bank.units.error(people.full_sd) ** 2


def _squared_correlation(measures: Floats, others: Floats, unexplained: float = 0) -> float:
    """The squared correlation with `others` plus independent noise of variance `unexplained`."""
    covariance = np.cov(measures, others, bias=True)
    spread = unexplained
    if np.ptp(others) > 0:
        spread += covariance[1, 1]
    return float(ratio(covariance[0, 1] ** 2, covariance[0, 0] * spread))


def _scale_figures(record: Record, bank: Bank) -> dict[str, float]:
    measures, sds, _ = np.hstack(record.outcomes)[:, record.ending]
    people, design = record.examinees, record.engine.design
    truth, unexplained = people.truth, 0 if people.full_sd is None else np.mean(people.full_sd**2)
    figures = {
        "reported_se": float(bank.units.error(sds).mean()),
        "reliability": _squared_correlation(measures, people.best_known, float(unexplained)),
        **share_with_error("coverage", np.abs(measures - truth) <= 1.96 * sds),
    }
    if design.cut is None:
        return figures
    placed, belongs = (bank.units.measure(logits) >= design.cut for logits in (measures, truth))
    decisions = record.engine.states.columns(record.outcomes, record.ending)["decision"]
    return {
        **figures,
        **share_with_error("cut_accuracy", placed == belongs),
        **share_with_error("false_pass", placed, ~belongs),
        **share_with_error("false_fail", ~placed, belongs),
        **share_with_error("undecided", np.asarray(decisions == "undecided")),
    }


def _along_scale(record: Record, bank: Bank) -> pd.DataFrame:
    """Accuracy by true measure: at each one if they are few, else in bins of half a logit."""
    truth = record.examinees.truth
    errors = bank.units.unit * (record.estimates[-1] - truth)
    sds = bank.units.error(np.hstack(record.outcomes)[1, record.ending])
    levels = (
        truth
        if len(pd.unique(truth)) <= min(_MOST_EXACT_LEVELS, len(truth) / 2)
        else np.round(truth / _BIN_LOGITS)
    )
    rows = [
        {
            "measure": float(bank.units.measure(truth[members]).mean()),
            "examinees": len(members),
            **mean_with_error("bias", errors[members]),
            **_root_mean(errors[members] ** 2),
            "sem": errors[members].std(ddof=1) if len(members) > 1 else np.nan,
            "reported_se": sds[members].mean(),
            "mean_length": record.lengths[members].mean(),
        }
        for members in pd.Series(levels).groupby(levels).indices.values()
    ]
    return pd.DataFrame(rows).sort_values("measure", ignore_index=True)
