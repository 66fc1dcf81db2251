"""The test as it was administered: calibrated here, or taken from an earlier calibration."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ogive.core.advice import option
from ogive.core.errors import InputError, counted, listing
from ogive.data.repairs import Repairs
from ogive.data.responses import Responses
from ogive.data.scoring.blanks import Scored
from ogive.irt.bank import Bank, Population, as_populations
from ogive.irt.calibration.item_tables import make_bank
from ogive.irt.checks.direction import backward_items
from ogive.irt.design.problem import Problem, prepare
from ogive.irt.design.score_groups import ScoreGroups
from ogive.irt.design.settings import Settings
from ogive.irt.estimators.mml_likelihood import fit_population
from ogive.irt.estimators.running import estimate
from ogive.irt.estimators.solution import Solution
from ogive.irt.models.item_model import ItemModel
from ogive.irt.population.normal import Populations, Priors
from ogive.irt.population.plausible_values import draw_from_posteriors
from ogive.irt.scoring.equations import Measures
from ogive.irt.scoring.person_measures import likeliest_measures, measure_groups, posterior_means
from ogive.irt.scoring.separation import Reliability, eap_reliability, separation
from ogive.numerics.arrays import Flags, Floats, Ints

LEAST_ITEMS, LEAST_PERSONS = 2, 10
MOST_PERSONS = 10_000_000
_PERSONS_WITHOUT_DATA = 2000


@dataclass(frozen=True, eq=False, kw_only=True)
class Original:
    """One construct of the test as it was administered, in logits.

    Attributes:
        bank: The items of the complete test, and the population.
        persons: Their names. A row that counts for several is repeated.
        weights: (persons,).
        measures: By estimator, each (persons,).
        prior_variance: About the prior's mean, which ConQuest divides by.
        draw: Gives (count, persons) generating measures.
        mean_responses: How many items a person answered, on average.
        log_sd_error: The standard error of the log of the population's SD.
        pooled: The EAP reliability with one prior for everyone, where they had different ones.
        backward: Items that run against the rest.
    """

    bank: Bank
    persons: pd.Index
    weights: Floats
    measures: Mapping[str, Measures]
    prior_variance: float
    draw: Callable[[int, np.random.Generator], Floats]
    mean_responses: float = np.nan
    log_sd_error: float = np.nan
    pooled: Reliability | None = None
    backward: Sequence[str] = ()
    converged: bool = True
    notes: Sequence[str] = field(default_factory=list)


def _require(count: float, least: int, noun: str, having: str) -> None:
    if count < least:
        raise InputError(
            f"too few {noun}s: {counted(count, noun)} {having}, and it takes at least {least}."
        )


def _complete_bank(bank: Bank, chosen: Flags, population: Population) -> Bank:
    items = tuple(
        item for item, kept in zip(bank.items, chosen & bank.for_everyone, strict=True) if kept
    )
    _require(len(items), LEAST_ITEMS, "item", "with responses that vary")
    rules = replace(bank.rules, repairs=Repairs())
    return replace(
        bank, items=items, population=population, groups=(), regression=None, rules=rules
    )


def _left_out_notes(bank: Bank, chosen: Flags) -> list[str]:
    names = np.array(bank.names)[chosen & ~bank.for_everyone].tolist()
    if not names:
        return []
    return [f"Not in the complete test, being split by group or extreme: {listing(names)}."]


def _person_rows(data: Responses, answering: Flags) -> Ints:
    """The persons who take part, each as often as their row counts."""
    times: Floats
    if data.weights is None:
        times = answering.astype(float)
    elif data.weights_are_counts:
        times = answering * data.weights.round()
    else:
        times = (answering & (data.weights > 0)).astype(float)
    _require(float(times.sum()), LEAST_PERSONS, "person", "answered")
    if times.sum() > MOST_PERSONS:
        raise InputError(f"it has over {MOST_PERSONS:,} persons. A sample of them will do.")
    return np.repeat(np.arange(len(data)), times.astype(int))


def _from_groups(
    bank: Bank, model: ItemModel, data: Responses, groups: ScoreGroups, priors: Priors
) -> Original:
    rows = _person_rows(data, groups.of_person >= 0)
    group_numbers = groups.of_person[rows]
    weights = np.ones(len(rows)) if data.weights_are_counts else groups.person_weights[rows]
    measures = {
        estimator: Measures(by_group.values[group_numbers], by_group.errors[group_numbers])
        for estimator, by_group in measure_groups(model, groups, priors).items()
    }
    # Repeated rows need a draw each.
    has_repeats = not (np.diff(rows) > 0).all()
    drawn_groups, drawn_priors = groups, priors
    if has_repeats:
        drawn_groups = ScoreGroups(groups.matrix.take(rows), model.categories, labels=group_numbers)
        drawn_priors = priors[drawn_groups.label]

    def draw(count: int, rng: np.random.Generator) -> Floats:
        shares = rng.random((count, drawn_groups.matrix.n_persons))
        drawn = draw_from_posteriors(
            model, drawn_groups, drawn_priors, lambda persons: shares[:, persons], count
        )
        return drawn if has_repeats else drawn[:, rows]

    pooled = None
    if np.ptp(priors.means) or np.ptp(priors.sds):
        alike = Priors.alike(as_populations([bank.known_population]), len(groups))
        pooled = eap_reliability(posterior_means(model, groups, alike), groups.weight)
    return Original(
        bank=bank,
        persons=data.persons[rows],
        weights=weights,
        measures=measures,
        prior_variance=float(np.average(priors.sds**2, weights=groups.weight)),
        draw=draw,
        mean_responses=float(np.average(groups.design.lengths, weights=groups.weight)),
        pooled=pooled,
    )


def _log_sd_error(problem: Problem, solution: Solution) -> float:
    """The standard error of the log of the population's SD, if there is just one population."""
    if not solution.model.has_free_slopes:
        errors = solution.errors.log_sds
        return float(errors[0]) if len(errors) == 1 else np.nan
    if problem.settings.group or problem.settings.regress:
        return np.nan
    # The SD was fixed, and its error went into the slopes. Holding them still brings it back.
    _, error = _fitted_population(solution.model, problem.groups)
    return float(error * problem.design_effect**0.5)


def _fitted_population(model: ItemModel, groups: ScoreGroups) -> tuple[Populations, float]:
    """The normal population of these persons on known items, and the error of its log SD."""
    if model.is_rasch:
        return fit_population(model, groups, likeliest_measures(model, groups).values)
    # A likelihood may have no maximum under guessing, so the EAPs are the safer start.
    standard = Priors.alike(as_populations([Population()]), len(groups))
    return fit_population(model, groups, posterior_means(model, groups, standard).values)


def calibrated(
    whole: Responses, scored: Scored, items: Sequence[str], settings: Settings
) -> Original:
    """The test of these items, calibrated on the responses.

    Blanks were judged on the whole test, so an item is not reached only at its true end.
    """
    _require(len(items), LEAST_ITEMS, "item", "in it")
    numbers = pd.Index(items).get_indexer(pd.Index(whole.items))
    scored = scored.renumbered(numbers, len(items))
    data = replace(
        whole,
        answers=scored.calibration,
        items=tuple(items),
        reversed={item: pivot for item, pivot in whole.reversed.items() if item in items},
    )
    _person_rows(data, scored.calibration.lengths > 0)
    problem = prepare(data, scored.calibration, settings)
    solution = estimate(problem)
    bank = make_bank(problem, solution, None)
    groups = (
        problem.groups
        if scored.scoring is scored.calibration
        else problem.group_scores(scored.scoring)
    )
    complete = _complete_bank(bank, bank.for_everyone, bank.known_population)
    notes = [*problem.notes, *solution.notes]
    if left_out := len(items) - len(complete.items):
        notes.append(f"Left out, for want of responses that vary: {counted(left_out, 'item')}.")
    return replace(
        _from_groups(complete, solution.model, data, groups, solution.priors(problem, groups)),
        log_sd_error=_log_sd_error(problem, solution),
        converged=solution.convergence.converged,
        backward=list(backward_items(problem, solution.uncorrected).index),
        notes=notes,
    )


def on_known_items(bank: Bank, data: Responses, scored: Scored, items: Sequence[str]) -> Original:
    """The test of these items, at the bank's values, with the population of these persons."""
    chosen, model = np.isin(bank.names, items), bank.model
    _complete_bank(bank, chosen, bank.known_population)
    coded = scored.scoring.renumber(data.positions_in(bank.names), len(bank.items))
    matrix = model.categories.recode(coded).keep_items(chosen)
    _person_rows(data, matrix.lengths > 0)
    groups = ScoreGroups(matrix, model.categories, data.case_weights(matrix))
    if groups.extreme.all():
        raise InputError("everyone has the lowest or the highest possible score.")
    fitted, error = _fitted_population(model, groups)
    complete = _complete_bank(bank, chosen, Population(fitted.means.item(), fitted.sds.item() ** 2))
    return replace(
        _from_groups(complete, model, data, groups, Priors.alike(fitted, len(groups))),
        log_sd_error=error * data.design_effect(matrix) ** 0.5,
        notes=_left_out_notes(bank, chosen),
    )


def _prior_variance(bank: Bank, variance: float) -> float:
    """The prior variance of the bank's EAPs, unless `variance` has replaced the bank's."""
    if bank.regression:
        return float(np.mean([residual.prior.variance for residual in bank.regression.residuals]))
    if bank.population and bank.population.variance == variance:
        return bank.population.prior.variance
    return variance


def _mean_and_true_variance(
    estimator: str, measures: Measures, weights: Floats | None
) -> tuple[float, float]:
    """The population that these measures suggest."""
    if weights is None:
        weights = np.ones(len(measures.values))
    mean = float(np.average(measures.values, weights=weights))
    if estimator == "eap":
        return mean, eap_reliability(measures, weights).observed_variance
    spread = separation(measures, weights, "person")
    return mean, spread.observed_variance - spread.error_variance


def from_bank(
    bank: Bank,
    items: Sequence[str],
    given: tuple[float | None, float | None],
    persons: pd.Index | None,
    measures: Mapping[str, Measures],
    weights: Floats | None = None,
) -> Original:
    """The test of these items, known only from a bank and perhaps the persons' measures.

    With no responses there are no posteriors. Their mixture, the population, serves.

    Args:
        given: A mean and a variance that replace the bank's.
    """
    chosen = np.isin(bank.names, items)
    notes = _left_out_notes(bank, chosen)
    mean: float | None = None
    variance: float | None = None
    if bank.population:
        mean, variance = bank.population.mean, bank.population.variance
    if persons is not None:
        _require(len(persons), LEAST_PERSONS, "person", "with a measure")
    if bank.population is None and measures and None in given:
        name = next(iter(measures))
        mean, variance = _mean_and_true_variance(name, measures[name], weights)
        notes.append(
            f"The population is estimated from the {name.upper()} measures, which is rough on a "
            "short test."
        )
    if given[0] is not None:
        mean = given[0]
    if given[1] is not None:
        variance = given[1]
    if mean is None or variance is None or not variance > 0:
        raise InputError(
            "reliability depends on who takes the test, and neither the bank nor "
            f"{option('persons')} shows how they spread. Give the responses, or "
            f"{option('population_mean')} and {option('population_variance')}."
        )
    if persons is None:
        count = int(np.clip(bank.persons or _PERSONS_WITHOUT_DATA, LEAST_PERSONS, 100_000))
        persons = pd.RangeIndex(1, count + 1)
    count = len(persons)
    return Original(
        bank=_complete_bank(bank, chosen, Population(mean, variance)),
        persons=persons,
        weights=np.ones(count) if weights is None else weights,
        measures=measures,
        prior_variance=_prior_variance(bank, variance),
        draw=lambda times, rng: rng.normal(mean, variance**0.5, (times, count)),
        notes=notes,
    )
