"""One EM loop for every model, accelerated by Varadhan and Roland's squared extrapolation."""

from dataclasses import dataclass

import numpy as np

from ogive.arrays import Floats
from ogive.diagnosis.item_models import ItemModels, binomial
from ogive.diagnosis.patterns import EDGE, Answers
from ogive.diagnosis.populations import make_population
from ogive.diagnosis.profiles import Classes
from ogive.progress import tracked

# Every start runs to this gain, and only the best goes on.
_SCREENING_GAIN = 0.01
# The loop works in single precision, whose error is below this share of the log-likelihood.
_NOISE = 1e-7


@dataclass(frozen=True, eq=False)
class State:
    """Each group's chance of success, and each profile's probability."""

    chances: Floats
    population: Floats

    def angles(self) -> Floats:
        """Coordinates in which any extrapolation is a valid state again."""
        return np.append(np.arcsin(np.sqrt(self.chances)), np.sqrt(self.population))

    def at(self, angles: Floats) -> "State":
        population = angles[len(self.chances) :] ** 2
        return State(
            (np.sin(angles[: len(self.chances)]) ** 2).clip(EDGE, 1 - EDGE),
            population / population.sum(),
        )


class Run:
    """The loop from one start. `history` holds the log-likelihood of each state accepted."""

    def __init__(
        self,
        patterns: Answers,
        classes: Classes,
        kind: str,
        monotone: bool,
        rng: np.random.Generator | None,
    ) -> None:
        self.classes = classes
        self.items, self.population = ItemModels(classes, monotone), make_population(kind, classes)
        guess, top, counts = np.array([0.2]), np.array([0.8]), classes.possible.astype(float)
        if rng is not None:
            guess, top = rng.uniform([[0.02], [0.6]], [[0.4], [0.98]], (2, len(classes.rules)))[
                :, self.items.item_of_group
            ]
            counts *= rng.gamma(2, size=len(counts))
        chances = guess + (top - guess) * self.items.progress
        self.state = State(
            self.items.fit(chances, np.ones(len(chances))), self.population.fit(counts)
        )
        self.restart(patterns)

    def restart(self, patterns: Answers) -> None:
        """From the present state, on these responses."""
        self.patterns = patterns
        self.iterations, self.gain, self._reach = 0, np.inf, 2.0
        self.history: list[float] = []

    def _step(self, state: State) -> tuple[State, float, float]:
        """The next state, this one's log-likelihood, and the least that the step adds to it."""
        classes = self.classes
        prior = np.maximum(classes.class_sums(state.population), 1e-300)
        expected = self.patterns.expect(state.chances[classes.group], prior, np.float32)
        right, seen = classes.group_sums(expected.right), classes.group_sums(expected.seen)
        counts = (expected.persons / prior)[classes.of_profile] * state.population
        after = State(self.items.fit(right, seen), self.population.fit(counts))
        gain = binomial(right, seen, after.chances) - binomial(right, seen, state.chances)
        gain += float(
            (counts * np.log((after.population + 1e-300) / (state.population + 1e-300))).sum()
        )
        self.iterations += 1
        return after, expected.log_likelihood, gain

    def advance(self, tolerance: float, max_iterations: int) -> None:
        """Until an EM step gains less than the tolerance."""
        fallback: tuple[State, float] | None = None
        while self.gain >= tolerance and self.iterations < max_iterations:
            first, level, gain = self._step(self.state)
            if fallback and level < fallback[1] - _NOISE * abs(level):
                self.state, self._reach, fallback = fallback[0], max(self._reach / 4, 1.0), None
                continue
            self.history.append(level)
            start, self.state, self.gain, fallback = self.state.angles(), first, gain, None
            if gain < tolerance or self.iterations + 3 > max_iterations:
                continue
            second, level, self.gain = self._step(first)
            self.history.append(level)
            self.state = second
            if self.gain < tolerance:
                continue
            moved = first.angles() - start
            bend = second.angles() - start - 2 * moved
            length = np.clip(
                np.sqrt((moved**2).sum() / max((bend**2).sum(), 1e-300)), 1, self._reach
            )
            self._reach *= 4 if length == self._reach else 1
            self.state = self._step(first.at(start + 2 * length * moved + length**2 * bend))[0]
            fallback = second, level


def best_run(
    patterns: Answers,
    classes: Classes,
    kind: str,
    monotone: bool,
    starts: int,
    seed: int,
    tolerance: float,
    max_iterations: int,
) -> tuple[Run, list[float]]:
    """The best of several starts, run to the end; and each one's level when they were compared."""
    rng, levels, best = np.random.default_rng(seed), [], None
    for start in tracked("Estimating", range(starts)):
        run = Run(patterns, classes, kind, monotone, rng if start else None)
        run.advance(max(tolerance, _SCREENING_GAIN) if starts > 1 else tolerance, max_iterations)
        levels.append(run.history[-1])
        if best is None or levels[-1] > best.history[-1]:
            best = run
    assert best is not None
    best.advance(tolerance, max_iterations)
    return best, levels
