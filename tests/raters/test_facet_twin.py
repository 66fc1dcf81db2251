"""The many-facet fit against a plain optimisation of the likelihood, on simulated ratings."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.linalg import null_space
from scipy.optimize import brentq, minimize
from scipy.special import logsumexp
from support import assert_close

from ogive.core.errors import InputError
from ogive.raters.fitting import fit_facets
from ogive.raters.model import FacetModel, GroupAnchor
from ogive.raters.ratings import Facet, Ratings

PERSONS, RATERS, ITEMS = 30, 4, 3


def simulated(tops=(3,), recode=None, weighted=False):
    """Three of four raters mark each person. With several tops, each item has a scale."""
    rng = np.random.default_rng(4)
    person, rater, item = np.indices((PERSONS, RATERS, ITEMS)).reshape(3, -1)
    person, rater, item = (each[rater != person % RATERS] for each in (person, rater, item))
    scale = item % len(tops)
    logits = rng.normal(0, 0.7, PERSONS)[person] - 0.3 * (rater - 1.5) - 0.2 * (item - 1)
    scores = rng.binomial(np.array(tops)[scale], 1 / (1 + np.exp(-logits)))
    return Ratings(
        persons=Facet("person", [f"p{n}" for n in range(PERSONS)], person),
        facets=(Facet("rater", list("abcd"), rater), Facet("item", list("xyz"), item)),
        scores=np.array(recode)[scores] if recode else scores,
        scales=Facet("scale", [f"s{n}" for n in range(len(tops))], scale),
        rows=np.arange(len(scores)),
        source="simulated",
        weights=rng.integers(1, 4, PERSONS).astype(float) if weighted else None,
        weights_are_counts=True,
    )


class Twin:
    """Values are the raters, the items, each scale's thresholds, and then the persons or their
    mean and SD. A threshold counts once for each point that it spans."""

    def __init__(self, ratings, method, codes=None):
        self.ratings, self.method = ratings, method
        scale = ratings.scales.of_rating
        self.codes = codes or [np.unique(ratings.scores[scale == n]) for n in np.unique(scale)]
        self.starts = np.cumsum([RATERS + ITEMS, *(len(each) - 1 for each in self.codes)])
        self.size = self.starts[-1] + (2 if method == "mml" else PERSONS)

    def log_likelihood(self, values):
        ratings, rest = self.ratings, values[self.starts[-1] :]
        person, (rater, item) = ratings.persons.of_rating, (f.of_rating for f in ratings.facets)
        nodes = np.linspace(-6, 6, 49)
        is_marginal = self.method == "mml"
        measures = rest[0] + rest[1] * nodes[None] if is_marginal else rest[person, None]
        logits = measures - (values[rater] + values[RATERS + item])[:, None]
        logs = np.zeros((PERSONS, logits.shape[1]))
        for n, codes in enumerate(self.codes):
            rows = ratings.scales.of_rating == n
            steps = np.cumsum([0, *np.diff(codes) * values[self.starts[n] : self.starts[n + 1]]])
            kernel = np.exp(logits[rows][..., None] * (codes - codes[0]) - steps)
            given = kernel[np.arange(rows.sum()), :, np.searchsorted(codes, ratings.scores[rows])]
            np.add.at(logs, person[rows], np.log(given / kernel.sum(axis=2)))
        if is_marginal:
            logs = logsumexp(logs - nodes**2 / 2, axis=1) - logsumexp(-(nodes**2) / 2)
        return logs.ravel() @ (np.ones(PERSONS) if ratings.weights is None else ratings.weights)

    def fit(self, constraints, centred_thresholds=True):
        """The values and their errors. constraints: places, and their mean."""
        rows = [np.isin(np.arange(self.size), places) / len(places) for places, _ in constraints]
        means = [mean for _, mean in constraints]
        for n, codes in enumerate(self.codes if centred_thresholds else ()):
            rows.append(np.zeros(self.size))
            rows[-1][self.starts[n] : self.starts[n + 1]] = np.diff(codes)
            means.append(0)
        origin, basis = np.linalg.lstsq(np.array(rows), np.array(means))[0], null_space(rows)
        origin[-1] += self.method == "mml"

        def cost(free):
            return -self.log_likelihood(origin + basis @ free)

        free = minimize(cost, np.zeros(basis.shape[1]), method="L-BFGS-B", tol=1e-13).x
        if self.method != "mml":
            return origin + basis @ free, None
        moves = 1e-3 * np.eye(len(free))
        along = np.array([cost(free + move) + cost(free - move) for move in moves])
        both = np.array([[cost(free + a + b) + cost(free - a - b) for a in moves] for b in moves])
        information = (both - along - along[:, None] + 2 * cost(free)) / 2e-6
        return origin + basis @ free, np.sqrt(np.diag(basis @ np.linalg.inv(information) @ basis.T))


CENTRED_RATERS, CENTRED_ITEMS = ([0, 1, 2, 3], 0), ([4, 5, 6], 0)
CENTRED = [CENTRED_RATERS, CENTRED_ITEMS]
CASES = {
    "anchors": (
        {},
        {"anchors": {"Rater": {"A": 0.5, "c": -0.2}}},
        [([0], 0.5), ([2], -0.2), CENTRED_ITEMS],
    ),
    "groups": (
        {},
        {
            "group_anchors": [
                GroupAnchor("rater", ("a", "b"), 0.3),
                GroupAnchor("rater", ("c", "d")),
            ]
        },
        [([0, 1], 0.3), ([2, 3], 0), CENTRED_ITEMS],
    ),
    "thresholds": (
        {},
        {"threshold_anchors": {"s0": {1: -1, 3: 0.8}}},
        [*CENTRED, ([7], -1), ([9], 0.8)],
    ),
    "weights": ({"weighted": True}, {}, CENTRED),
    "unequal scales": ({"tops": (1, 2, 3)}, {}, CENTRED),
    "unused category": ({"recode": [1, 2, 4, 5]}, {}, CENTRED),
}


def compare(fit, values, errors):
    count = len(fit.values)
    assert fit.convergence.converged
    assert_close(fit.values, values[:count], 2e-4)
    if errors is None:
        assert_close(fit.persons, values[count:], 2e-4)
    else:
        assert_close(np.nan_to_num(fit.errors), errors[:count], 2e-4)
        assert_close(
            [*fit.population.means, *fit.population.sds],
            np.abs(values[count:]) * [np.sign(values[count]), 1],
            2e-4,
        )


@pytest.mark.parametrize("method", ["mml", "jmle"])
@pytest.mark.parametrize("case", CASES)
def test_estimates_and_errors(case, method):
    data, model, constraints = CASES[case]
    ratings = simulated(**data)
    expected = Twin(ratings, method).fit(constraints, case != "thresholds")
    compare(fit_facets(ratings, FacetModel(method=method, **model)), *expected)


@pytest.mark.parametrize("method", ["mml", "jmle"])
def test_anchored_thresholds_keep_the_categories_that_nobody_used(method):
    ratings, anchors = simulated(recode=[1, 2, 3, 4]), {1: -2, 2: -1, 3: 0, 4: 1, 5: 2}
    fixed = [([6 + code], value) for code, value in anchors.items()]
    expected = Twin(ratings, method, [np.arange(6)]).fit([*CENTRED, *fixed], False)
    model = FacetModel(method=method, threshold_anchors={"s0": anchors})
    compare(fit_facets(ratings, model), *expected)


def test_anchored_persons_let_the_raters_float():
    ratings = simulated()
    model = FacetModel(method="jmle", floating="rater", anchors={"Person": {"p0": 1, "p1": -0.5}})
    expected = Twin(ratings, "jmle").fit([CENTRED_ITEMS, ([10], 1), ([11], -0.5)])
    compare(fit_facets(ratings, model), *expected)


def test_an_anchored_facet_cannot_be_moved_to_centre_the_persons():
    model = FacetModel(method="jmle", floating="rater", anchors={"rater": {"a": 1}})
    with pytest.raises(InputError, match="both float and be anchored"):
        fit_facets(simulated(), model)


@pytest.mark.parametrize("method", ["mml", "jmle"])
def test_an_extreme_rater_moves_nobody_and_is_measured_afterwards(method):
    ratings = simulated()
    rater, item = (facet.of_rating for facet in ratings.facets)
    ratings = replace(ratings, scores=np.where(rater == 3, 3, ratings.scores))
    fit = fit_facets(ratings, FacetModel(method=method))
    without = fit_facets(ratings.take(rater < 3), FacetModel(method=method))
    assert_close(np.delete(fit.values, 3), np.delete(without.values, 3), 1e-6)
    logits = (fit.persons[ratings.persons.of_rating] - fit.values[RATERS + item])[rater == 3]

    def shortfall(severity):
        kernel = np.exp(np.outer(logits - severity, range(4)) - np.cumsum([0, *fit.values[7:]]))
        return (3 - kernel @ np.arange(4) / kernel.sum(axis=1)).sum() - 0.3

    assert_close(fit.values[3], brentq(shortfall, -20, 5), 1e-4)
