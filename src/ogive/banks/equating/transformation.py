"""A straight line from one scale to another, and what it does to each part of a bank."""

from dataclasses import dataclass, replace

from ogive.irt.bank import Bank, BankItem, Population, Regression
from ogive.numerics.arrays import Floats


@dataclass(frozen=True)
class Transformation:
    """A measure on the old scale is slope * (the measure on the new one) + intercept, in logits."""

    slope: float = 1.0
    intercept: float = 0.0

    def to_old[Logits: (float, Floats)](self, measures: Logits) -> Logits:
        return self.slope * measures + self.intercept

    def to_new[Logits: (float, Floats)](self, measures: Logits) -> Logits:
        return (measures - self.intercept) / self.slope

    def item(self, item: BankItem) -> BankItem:
        """The same curves on the old scale. A Rasch item gains a slope if the unit changes."""
        moved = replace(
            item,
            steps=tuple(self.to_old(step) for step in item.steps),
            se=None if item.se is None else self.slope * item.se,
            offset=self.slope * item.offset,
        )
        if self.slope == 1:
            return moved
        moved = replace(moved, shapes=(item.slope / self.slope, item.guess))
        if item.shapes:
            return moved
        is_right_or_wrong = item.categories[-1] - item.categories[0] == 1
        return replace(moved, model="2pl" if is_right_or_wrong else "gpcm", scale=None)

    def population(self, population: Population) -> Population:
        prior_variance = population.prior.variance
        has_other_prior = prior_variance != population.variance
        return replace(
            population,
            mean=self.to_old(population.mean),
            variance=self.slope**2 * population.variance,
            prior_variance=self.slope**2 * prior_variance if has_other_prior else None,
        )

    def regression(self, regression: Regression) -> Regression:
        return Regression(
            tuple(replace(t, coefficient=self.slope * t.coefficient) for t in regression.terms),
            tuple(map(self.population, regression.residuals)),
        )

    def bank(self, bank: Bank) -> Bank:
        """The bank on the old scale, where it gives each person the transformed measure."""
        error, population = bank.scale_error, persons_of(bank)
        if error:
            error = replace(
                error, centre=self.to_old(error.centre), origin=self.slope * error.origin
            )
        return replace(
            bank,
            items=tuple(map(self.item, bank.items)),
            population=self.population(population) if population else None,
            groups=tuple(map(self.population, bank.groups)),
            regression=self.regression(bank.regression) if bank.regression else None,
            scale_error=error,
        )


def persons_of(bank: Bank) -> Population | None:
    """A bank's population. Slopes are by custom for N(0, 1), but a Rasch table implies none."""
    return bank.population if bank.is_rasch else bank.known_population
