"""EAP reliability against test length: random forms, the best fixed form, and adaptive tests."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd
from scipy.special import logit, ndtri

from ogive.adaptive.design import Design
from ogive.adaptive.engine import Engine
from ogive.adaptive.paths import Paths
from ogive.adaptive.scale_states import ScaleStates
from ogive.adaptive.simulation.batch import administer
from ogive.adaptive.simulation.examinees import Examinees
from ogive.assembly.search import best_forms
from ogive.assembly.specification import specify
from ogive.banks.kinds import trait_of
from ogive.irt.bank import Bank, Population
from ogive.numerics.arrays import Floats, Ints
from ogive.studies.reliability.fixed_forms import Forms, PatternForms, RawScoreForms

DESIGNS = ("random", "best_fixed", "adaptive")
# The curves end where random forms reach this or the target, or at this many score points.
_ENOUGH, _MOST_POINTS = 0.95, 400
_RANDOM_FORMS, _EXAMINEES = 60, 1000
_MOST_COPIED_POINTS, _MOST_ITEMS = 4000, 1e6


@dataclass(frozen=True, eq=False)
class Plan:
    """How reliability grows with a test's length.

    Attributes:
        curves: A row for each length.
        best_form: The best fixed form's items, in the order of their choice.
        gains: In the log odds of reliability, when that form is given once, twice, four times, ...
    """

    curves: pd.DataFrame
    best_form: list[str]
    gains: Floats

    def items_needed(self, design: str, target: float) -> tuple[int | None, bool]:
        """The least length that reaches the target, and whether it lies beyond the curve."""
        values = self.curves[design].to_numpy()
        if values[-1] >= target:
            return int((values >= target).argmax()) + 1, False
        doublings = _doublings(self.gains, logit(target) - logit(values[-1]))
        if doublings > np.log2(_MOST_ITEMS / len(values)):
            return None, True
        return int(np.ceil(len(values) * 2**doublings)), True


def _doublings(gains: Floats, wanted: float) -> float:
    """How often a form must be doubled for this gain in log odds. Infinite if nothing will do."""
    if not (np.isfinite(wanted) and gains[-1] > gains[-2]):
        return np.inf
    beyond = max(wanted - gains[-1], 0) / (gains[-1] - gains[-2])
    # A test that is reliable enough already may be shortened, at the rate of its first doubling.
    within = np.interp(wanted, gains, np.arange(len(gains))) + min(wanted, 0) / gains[1]
    return float(within + beyond)


def _forms(bank: Bank, longest: int, examinees: Examinees) -> Forms:
    if bank.is_rasch:
        return RawScoreForms(bank, longest)
    return PatternForms(ScaleStates(bank, Design(length=longest)), examinees)


def lengthening(bank: Bank, wanted: Floats, seed: int) -> Floats:
    """How many times as long the bank's test must be for these gains in log odds of reliability."""
    form, known = np.flatnonzero(bank.for_everyone).tolist(), wanted[np.isfinite(wanted)]
    if not form or not len(known):
        return np.full(wanted.shape, np.nan)
    forms = _forms(bank, len(form), _evenly_spread(bank.known_population, seed))
    gains = _doubling_gains(forms, form, known.max())
    doublings = np.reshape([_doublings(gains, gain) for gain in wanted.flat], wanted.shape)
    return np.asarray(
        2 ** np.where(doublings < np.log2(_MOST_ITEMS / len(form)), doublings, np.nan)
    )


def _doubling_gains(forms: Forms, form: Sequence[int], wanted: float) -> Floats:
    """The gain in the log odds of reliability at each doubling of a form, up to `wanted`.

    Spearman and Brown would have each doubling double the odds. It does less where persons lie far
    from every item, since they gain little from more.
    """
    odds: list[float] = []
    points = forms.model.categories.top[form].sum()
    while len(odds) < 2 or (
        odds[-1] - odds[0] < wanted and points * 2 ** len(odds) <= _MOST_COPIED_POINTS
    ):
        odds.append(logit(forms.of_copies(form, 2 ** len(odds))))
    return np.asarray(np.subtract(odds, odds[0]))


def _random_forms(forms: Forms, longest: int, enough: float, seed: int) -> list[Floats]:
    """For each length, the reliabilities of random forms, until their mean is `enough`."""
    n_items, rng = len(forms.model.every_item), np.random.default_rng(seed)
    # Turns of a few shuffled orders, so that every item is used about equally often.
    count = min(n_items, _RANDOM_FORMS // 3)
    places = (np.arange(count)[:, None] * n_items // count + np.arange(longest)) % n_items
    orders = np.vstack([rng.permutation(n_items)[places] for _ in range(_RANDOM_FORMS // count)])
    by_length: list[Floats] = []
    for reliabilities in forms.growing(orders):
        by_length.append(reliabilities)
        if reliabilities.mean() >= enough:
            break
    return by_length


def _best_form(bank: Bank, forms: Forms, longest: int, target: float) -> list[tuple[int, float]]:
    """The best fixed form's items in order, each with the reliability of the form so far.

    Taking the best item in turn shows about how many reach the target, but cannot undo an early
    choice. So a form of that length is assembled too. Assembly goes by information, which stands
    for reliability only roughly on a short test, so the more reliable of the two is kept.
    """
    in_turn = list(islice(forms.best(), longest))
    length = next((n for n, (_, value) in enumerate(in_turn, 1) if value >= target), longest)
    if length == len(bank.items) or (found := best_forms(specify(bank, length)).forms) is None:
        return in_turn
    first = np.flatnonzero(found[0]).tolist()
    if set(first) == {item for item, _ in in_turn[:length]}:
        return in_turn
    growing = forms.best(first)
    assembled = list(islice(growing, length))
    if assembled[-1][1] <= in_turn[length - 1][1]:
        return in_turn
    return [*assembled, *islice(growing, longest - length)]


def plan(bank: Bank, target: float, seed: int) -> Plan:
    """Each design's reliability by length, far enough to tell where it reaches the target."""
    model, n_items = bank.model, len(bank.items)
    longest = min(n_items, max(int(_MOST_POINTS / model.categories.top.mean()), 2))
    examinees = _evenly_spread(bank.known_population, seed)
    forms = _forms(bank, longest, examinees)
    at_random = _random_forms(forms, longest, enough=max(target, _ENOUGH), seed=seed)
    chosen = _best_form(bank, forms, len(at_random), target)
    form, best = [item for item, _ in chosen], [reliability for _, reliability in chosen]
    low, high = np.quantile(at_random, [0.1, 0.9], axis=1, method="weibull")
    curves = {
        "length": np.arange(1, len(form) + 1),
        "random": np.mean(at_random, axis=1),
        "random_low": low,
        "random_high": high,
        "best_fixed": best,
        "adaptive": _adaptive_tests(bank, len(form), examinees),
    }
    if len(form) == n_items:  # every design then gives the same test
        curves["adaptive"] = np.append(curves["adaptive"][:-1], best[-1]).clip(max=best[-1])
    table = pd.DataFrame(curves)
    wanted = logit(target) - logit(table[list(DESIGNS)].iloc[-1].min())
    gains = _doubling_gains(forms, form, wanted) if wanted > 0 else np.zeros(2)
    return Plan(table, [bank.names[i] for i in form], gains)


def _evenly_spread(population: Population, seed: int) -> Examinees:
    quantiles = ndtri((np.arange(_EXAMINEES) + 0.5) / _EXAMINEES)
    truth = population.mean + population.variance**0.5 * quantiles
    return Examinees(pd.RangeIndex(_EXAMINEES), truth, seed)


def _adaptive_tests(bank: Bank, length: int, examinees: Examinees) -> Floats:
    """The reliability of simulated adaptive tests at each length.

    It comes from the mean posterior variance, which varies far less between samples than errors do.
    """
    engine = Engine(trait_of(bank), Design(length=length))
    variances = np.zeros(length + 1)
    states = engine.states
    assert isinstance(states, ScaleStates)

    def watch(paths: Paths, rows: Ints) -> None:
        variances[paths.answered] += states.variance(paths.posterior)[rows].sum()

    administer(engine, examinees, watch=watch)
    return np.asarray(1 - variances[1:] / variances[0])
