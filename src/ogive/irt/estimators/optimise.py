"""One optimiser for every likelihood: Newton's method, with quasi-Newton steps in between."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ogive.irt.design.parameters import Parameters, StepIndex
from ogive.irt.estimators.curvature import (
    COSTLY,
    MOST_DENSE_TERMS,
    CompleteCurvature,
    Curvature,
    Evaluation,
    ObservedCurvature,
)
from ogive.numerics.arrays import Flags, Floats, totals

_LONGEST_STEP = 2.0
_REMEMBERED_STEPS = 15
_MOST_HALVINGS = 20
# Changes of the log-likelihood below this share of it are within the error of quadrature.
_NOISE = 1e-9
# The curvature hardly changes over a distance this short.
_NEARBY = 1e-4


@dataclass(frozen=True)
class Stopping:
    """When a search ends: after so many iterations, or at a step below the tolerance."""

    max_iterations: int = 500
    tolerance: float = 1e-7


@dataclass(frozen=True)
class Convergence:
    """How a search ended.

    largest_change: how far a further Newton step would move any parameter, in logits.
    log_likelihoods: at the start and after each iteration; the last is at the values returned.
    """

    converged: bool
    reason: str
    largest_change: float
    log_likelihoods: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Optimum:
    """The terms at which a search ended, and the curvature there.

    free: the parameters there.
    path: the terms, their gradient and the log-likelihood, at the start and after each step.
    """

    terms: Floats
    free: Floats
    curvature: Curvature
    convergence: Convergence
    path: Sequence[tuple[Floats, Floats, float]]

    def residuals(self, iteration: int, index: StepIndex) -> Floats:
        """Each item's observed less expected score."""
        return -totals(index.item, self.path[iteration][1][: len(index)], len(index.categories.top))


def maximise(
    evaluate: Callable[[Floats], Evaluation],
    parameters: Parameters,
    stopping: Stopping,
    curvature_cost: float,
    valid_at_lower: int = 0,
) -> Optimum:
    """Maximise a log-likelihood of the terms.

    curvature_cost: the observed information costs about this many evaluations, so it is worked
    out no more often than that. valid_at_lower: this many of the last parameters may rest at
    their lower bounds; any other that meets a bound has no finite solution.
    """
    dense = parameters.width <= MOST_DENSE_TERMS
    patience = max(curvature_cost, 1) if dense else _REMEMBERED_STEPS
    free = parameters.start
    point = evaluate(parameters.terms(free))
    gradient = parameters.transposed @ point.gradient
    history, changes = (
        [(parameters.terms(free), point.gradient, point.log_likelihood)],
        [_LONGEST_STEP],
    )
    memory: deque[tuple[Floats, Floats]] = deque(maxlen=_REMEMBERED_STEPS)

    def measure_curvature(observed: bool, exact: bool = False) -> Curvature:
        memory.clear()
        if observed and dense:
            return ObservedCurvature(point, parameters, moving, exact)
        return CompleteCurvature(point, parameters, moving)

    moving = _moving(free, gradient, parameters)
    exact_at: Floats | float
    curvature, age, exact_at = measure_curvature(patience < COSTLY), 0, np.inf
    while True:
        step = _quasi_newton_step(gradient * moving, memory, curvature)
        last = len(history) > stopping.max_iterations or not changes[-1]
        if _size(step) < stopping.tolerance or last:
            if _size(free - exact_at) > _NEARBY:
                curvature, age, exact_at = measure_curvature(True, exact=True), 0, free
                step = curvature.solve(gradient * moving)
            if _size(step) < stopping.tolerance or last:
                break
        moved, point = _line_search(evaluate, parameters, free, point, step)
        previous, gradient = gradient, parameters.transposed @ point.gradient
        if (moved - free) @ (previous - gradient) > 0:
            memory.append((moved - free, (previous - gradient) * moving))
        history.append((parameters.terms(moved), point.gradient, point.log_likelihood))
        changes.append(_size(moved - free))
        free, age, was_moving = moved, age + 1, moving
        moving = _moving(free, gradient, parameters)
        slow = _iterations_left(changes[-1 - min(age, 4) :], stopping.tolerance) > patience + 2
        if (age >= patience and slow and _size(free - exact_at) > _NEARBY) or (
            moving != was_moving
        ).any():
            curvature, age, exact_at = measure_curvature(True), 0, np.inf

    resting = ~moving & (free <= parameters.lower) & (np.arange(len(free))[::-1] < valid_at_lower)
    if (~moving & ~resting).any() or (_size(step) < stopping.tolerance and not curvature.regular):
        reason = "some parameters have no finite, unique estimate"
    elif _size(step) < stopping.tolerance:
        reason = ""
    elif changes[-1]:
        reason = f"the limit of {stopping.max_iterations} iterations was reached"
    else:
        reason = "no step improves the likelihood"
    record = Convergence(
        not reason, reason or "converged", _size(step), tuple(visited[2] for visited in history)
    )
    return Optimum(parameters.terms(free), free, curvature, record, history)


def _size(step: Floats) -> float:
    return float(np.abs(step).max(initial=0))


def _iterations_left(changes: Sequence[float], tolerance: float) -> float:
    """At the rate at which these changes fell."""
    if not 0 < changes[-1] < changes[0]:
        return np.inf
    return float(
        (len(changes) - 1) * np.log(tolerance / changes[-1]) / np.log(changes[-1] / changes[0])
    )


def _moving(free: Floats, gradient: Floats, parameters: Parameters) -> Flags:
    """False for a parameter that presses against one of its bounds."""
    return np.where(gradient < 0, free > parameters.lower, free < parameters.upper)


def _quasi_newton_step(
    gradient: Floats, memory: Sequence[tuple[Floats, Floats]], curvature: Curvature
) -> Floats:
    """The L-BFGS recursion, which starts from the last curvature measured."""
    shares = []
    for moved, turned in reversed(memory):
        shares.append(moved @ gradient / (moved @ turned))
        gradient = gradient - shares[-1] * turned
    step = curvature.solve(gradient)
    for (moved, turned), share in zip(memory, reversed(shares), strict=True):
        step += (share - turned @ step / (moved @ turned)) * moved
    return step


def _line_search(
    evaluate: Callable[[Floats], Evaluation],
    parameters: Parameters,
    free: Floats,
    point: Evaluation,
    step: Floats,
) -> tuple[Floats, Evaluation]:
    step = step * min(1, _LONGEST_STEP / _size(step))
    for _ in range(_MOST_HALVINGS):
        moved = (free + step).clip(parameters.lower, parameters.upper)
        trial = evaluate(parameters.terms(moved))
        if trial.log_likelihood >= point.log_likelihood - _NOISE * abs(point.log_likelihood):
            return moved, trial
        step = step / 2
    return free, point
