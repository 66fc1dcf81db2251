"""What the diagnostics look like when the model is true, for this sample and this design.

Each replicate gives the same persons the same items, at measures drawn from their posteriors, and
then estimates the items again. A large sample is stood in for by a part of it.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from ogive.core.progress import tracked
from ogive.irt.calibration.estimates import Estimates
from ogive.irt.checks import set_differences
from ogive.irt.checks.residuals import PairSums, pair_sums
from ogive.irt.design.problem import Problem
from ogive.irt.design.score_groups import ScoreGroups
from ogive.irt.estimators.mml import rough_marginal
from ogive.irt.generation import draw_scores
from ogive.irt.models.item_model import ItemModel
from ogive.irt.scoring.equations import Measures
from ogive.irt.scoring.fit_statistics import person_fit
from ogive.irt.scoring.person_measures import posterior_means
from ogive.numerics.arrays import Floats, Ints, ratio

CONTRASTS = 5
# A person is erratic with a mean square above the first, and its z above the second.
ERRATIC_MEAN_SQUARE, ERRATIC_Z = 1.5, 2
# A replicate has about this many responses, and each item between these many of them.
_RESPONSES = 120_000
_PER_ITEM = (300, 2000)
# The replicates together have about this many responses, and their number lies between these.
_ALL_RESPONSES = 2_000_000
_REPLICATES = (15, 50)
# Smith's t-tests measure everyone twice more, so only the first few replicates have them.
_SMITH_REPLICATES = 20


@dataclass(frozen=True, eq=False, kw_only=True)
class Replicates:
    """The diagnostics of simulated samples, with one row for each.

    shrinkage: (items,) the real sample's standard errors over a replicate's.
    largest_q3: the largest Q3 less its mean, times the root of its number of persons.
    pooled_eigenvalues: of all the replicates' residuals together.
    usual_q3: (items, items) with slopes, each pair's Q3 less the mean in those together.
    pooled_persons: (items, items) how many stand behind that.
    differing_persons: (replicates, 2) Smith's share, on the sets that the replicate chose; and if
        it is a part of the sample, on those that the one before chose. NaN if it does not apply.
    """

    infit: Floats
    outfit: Floats
    shrinkage: Floats
    eigenvalues: Floats
    pooled_eigenvalues: Floats
    largest_q3: Floats
    usual_q3: Floats
    pooled_persons: Floats
    misfitting_persons: Floats
    differing_persons: Floats


def beyond_chance(count: int, chance: float, freedom: float | None = None) -> float:
    """How many SDs of `count` replicates a new one passes their mean by, with this chance."""
    return float(-stdtrit(freedom or count - 1, chance) * np.sqrt(1 + 1 / count))


def misfitting(fit: dict[str, Floats]) -> Floats:
    """1 for a person whose answers are clearly too erratic, 0 if not, NaN without fit."""
    erratic = [
        (fit[name] > ERRATIC_MEAN_SQUARE) & (fit[f"{name}_z"] > ERRATIC_Z)
        for name in ("infit", "outfit")
    ]
    return np.where(np.isnan(fit["infit"]), np.nan, np.any(erratic, axis=0))


def sample_persons(problem: Problem, per_item: int, rng: np.random.Generator) -> Ints:
    """Rows, in random order, until each item has `per_item` responses or all that there are."""
    matrix, headcount = (
        problem.groups.matrix,
        problem.headcount * (problem.groups.matrix.lengths > 0),
    )
    if problem.data.weights_are_counts:
        size = min(round(headcount.sum()), 100 * per_item + len(headcount))
        rows = np.repeat(
            np.arange(len(headcount)), rng.multinomial(size, headcount / headcount.sum())
        )
    else:
        rows = np.flatnonzero(headcount)
    rows = rng.permutation(rows)
    if matrix.is_complete:
        return rows[:per_item]
    first_of_each = [persons[:per_item] for persons, _ in matrix.take(rows).columns()]
    needed: Ints = np.unique(np.concatenate(first_of_each))
    return rows[needed]


def sample_for_replicates(problem: Problem, rng: np.random.Generator) -> Ints:
    return sample_persons(problem, int(np.clip(_RESPONSES // len(problem.index), *_PER_ITEM)), rng)


def draw_measures(result: Estimates, rows: Ints, rng: np.random.Generator) -> Floats:
    """Logits from the normal approximation to each person's posterior."""
    found, groups = result.posteriors, result.person_groups
    means, errors = (
        groups.for_persons(by_group)[rows] for by_group in (found.values, found.errors)
    )
    return rng.normal(means, errors)


def _generating(result: Estimates) -> tuple[ItemModel, Measures]:
    """The items, and each group's posterior. JMLE's own are too spread out to serve."""
    problem, solution = result.problem, result.solution
    if problem.plan.estimation.is_consistent or problem.settings.assignment == "targeted":
        model, priors = solution.model, solution.priors(problem, problem.groups)
    else:
        model, priors = rough_marginal(problem)
    return model, posterior_means(model, problem.groups, priors)


def _candidates(
    model: ItemModel, places: Ints, q3: Floats, roots: Floats
) -> tuple[Ints, Floats, Floats]:
    """The pairs whose Q3 may prove a replicate's largest, once each one's usual value is known."""
    if model.is_rasch and len(q3):
        largest: Ints = (q3 * roots).argmax(keepdims=True)
        return places[largest], q3[largest], roots[largest]
    return places, q3, roots


def simulate(result: Estimates, paired: Ints, seed: int) -> Replicates:
    problem, rng = result.problem, np.random.default_rng(seed)
    (model, posteriors), whole = _generating(result), problem.groups.matrix
    rows = sample_for_replicates(problem, rng)
    pattern = whole.take(rows)
    weights = (
        None
        if problem.weights is None or problem.data.weights_are_counts
        else problem.weights[rows]
    )
    labels = None if problem.plan.population is None else problem.plan.population[rows]
    refit = problem.plan.estimation.refit(problem, result.solution)
    means, errors = (
        part[problem.groups.of_person[rows]] for part in (posteriors.values, posteriors.errors)
    )

    found: list[tuple[Floats, Floats, Floats, float]] = []
    pairs: list[tuple[Ints, Floats, Floats]] = []
    pooled: list[Floats] = []
    count = int(np.clip(_ALL_RESPONSES // (len(pattern.items) + len(paired) ** 2), *_REPLICATES))
    differing, earlier_set = np.full((min(count, _SMITH_REPLICATES), 2), np.nan), None
    is_part = len(rows) < 0.9 * problem.headcount.sum()
    for number in tracked("Simulating cut-offs", range(count)):
        drawn = draw_scores(model, pattern, rng.normal(means, errors), rng)
        groups = ScoreGroups(drawn, model.categories, weights, labels)
        refitted, measures, of_items = refit(groups)
        fit = of_items.sums.columns()
        sums = pair_sums(refitted, groups, measures, paired)
        first, second, persons, _, q3 = sums.q3()
        pairs.append(_candidates(model, first * len(paired) + second, q3, np.sqrt(persons)))
        parts = [getattr(sums, name) for name in PairSums.__annotations__]
        pooled = [a + b for a, b in zip(pooled, parts, strict=True)] if pooled else parts
        flagged = misfitting(person_fit(refitted, groups, measures, ~groups.extreme))
        share = float(ratio(np.nansum(flagged), int(np.isfinite(flagged).sum())))
        found.append((fit["infit"], fit["outfit"], sums.eigenvalues(CONTRASTS), share))
        if number < len(differing) and set_differences.applies(model, paired):
            positive: Ints = paired[sums.contrasts(1)[1][:, 0] > 0]
            for column, items in enumerate([positive, earlier_set if is_part else None]):
                if items is not None:
                    tally = set_differences.differing(refitted, groups, items, drawn.heads)
                    differing[number, column] = ratio(*tally)
            earlier_set = positive

    infit, outfit, eigenvalues, shares = map(np.array, zip(*found, strict=True))
    real = whole.count_codes(whole.code_range, problem.headcount).sum(axis=1)
    shrinkage = np.sqrt(ratio(np.bincount(pattern.items, minlength=len(real)).astype(float), real))
    together, usual_q3 = PairSums(*pooled), np.zeros((len(paired), len(paired)))
    if not model.is_rasch:
        first, second, _, _, excess = together.q3()
        usual_q3[first, second] = excess
    largest_q3 = [((q3 - usual_q3.take(at)) * roots).max(initial=0) for at, q3, roots in pairs]
    return Replicates(
        infit=infit,
        outfit=outfit,
        shrinkage=shrinkage,
        eigenvalues=eigenvalues,
        pooled_eigenvalues=together.eigenvalues(CONTRASTS),
        largest_q3=np.array(largest_q3),
        usual_q3=usual_q3,
        pooled_persons=together.counts,
        misfitting_persons=shares,
        differing_persons=differing,
    )
