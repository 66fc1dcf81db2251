"""The kind of bank whose items measure one scale, with or without slopes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ogive.adaptive.scale_trait import ScaleTrait
from ogive.banks.kind import BankKind, Gains
from ogive.banks.rasch_schema import RaschBankFile
from ogive.banks.reporting.measures import counted_scores
from ogive.core.advice import option
from ogive.core.errors import InputError
from ogive.core.results import PersonResult
from ogive.data.generated import Generated
from ogive.data.pairing import pair
from ogive.data.responses import Responses
from ogive.irt import generation
from ogive.irt.bank import Bank, Lineage, Population, Regression, ScaleError, Term, Units
from ogive.irt.design.settings import check_population
from ogive.irt.scoring import measuring
from ogive.irt.scoring.change_tests import change_z
from ogive.irt.scoring.effect_sizes import effect_sizes

_RELIABLE_Z = float(ndtri(0.975))


class RaschKind(BankKind[Bank]):
    """Banks of items on a scale. Files call the kind "rasch", whatever the items' models."""

    name = "rasch"
    called = "a bank on a scale"
    bank_type = Bank
    schema = RaschBankFile
    trait = ScaleTrait
    truth = "measures"
    options = frozenset(
        {
            "estimator",
            "plausible_values",
            "seed",
            "reverse",
            "population_mean",
            "population_variance",
        }
    )

    def from_file(self, file: RaschBankFile) -> Bank:
        regression = None
        if file.regression:
            regression = Regression(
                tuple(Term(**dict(term)) for term in file.regression.terms),
                tuple(Population(**dict(group)) for group in file.regression.residuals),
            )
        return Bank(
            items=tuple(item.as_item() for item in file.items),
            population=Population(**dict(file.population)) if file.population else None,
            group_field=file.group_field,
            groups=tuple(Population(**dict(group)) for group in file.groups),
            units=Units(**dict(file.units)),
            rules=file.scoring_rules(),
            method=file.method,
            persons=file.persons,
            regression=regression,
            scale_error=ScaleError(**dict(file.scale_error)) if file.scale_error else None,
            lineage=Lineage(**dict(file.lineage)) if file.lineage else None,
            reporting=file.reporting.as_scale() if file.reporting else None,
        )

    def file_fields(self, bank: Bank) -> dict[str, Any]:
        fields = super().file_fields(bank)
        for item, entry in zip(bank.items, fields["items"], strict=True):
            if entry.pop("shapes"):
                entry |= {"slope": item.slope, "guess": item.guess}
        return fields

    def in_units(self, bank: Bank, mean: float | None, unit: float | None) -> Bank:
        units = bank.units.replaced(mean, unit)
        return bank if units == bank.units else replace(bank, units=units)

    def score(
        self,
        data: Responses,
        bank: Bank,
        *,
        estimator: str | None = None,
        plausible_values: int | None = None,
        seed: int = 0,
    ) -> PersonResult:
        return measuring.score(data, bank, estimator, plausible_values, seed)

    def generate(
        self,
        bank: Bank,
        persons: int | pd.Series | None,
        like: Responses | None,
        seed: int | None,
        *,
        population_mean: float | None = None,
        population_variance: float | None = None,
    ) -> Generated:
        mean, variance = given_population(bank.units, population_mean, population_variance)
        if isinstance(persons, pd.Series) and (mean is not None or variance is not None):
            raise InputError(
                f"A population does not apply when {option('persons')} gives the measures."
            )
        usual = bank.known_population
        population = Population(usual.mean if mean is None else mean, variance or usual.variance)
        return generation.generate(bank, persons, like, population, seed)

    def change(self, sittings: Sequence[Responses], bank: Bank) -> Gains:
        # EAPs would shrink every gain.
        first, second = (self.score(data, bank, estimator="wle") for data in sittings)
        measured = [scores.persons["measure"].notna().to_numpy() for scores in (first, second)]
        pairing = pair(sittings[0], sittings[1], (measured[0], measured[1]))
        before, before_se = first.persons[["measure", "se"]].to_numpy()[pairing.before].T
        after, after_se = second.persons[["measure", "se"]].to_numpy()[pairing.after].T
        gains, errors = after - before, np.hypot(before_se, after_se)
        sat = [
            counted_scores(data, bank).take(rows)
            for data, rows in zip(sittings, (pairing.before, pairing.after), strict=True)
        ]
        z = change_z(bank.model, sat[0], sat[1]) * np.sign(bank.units.unit)
        # A likelihood with two peaks can point the test and the estimates different ways.
        reliable = z * np.sign(gains) > _RELIABLE_Z
        table = pd.DataFrame(
            {
                "change": gains,
                "se": errors,
                "reliable": reliable,
                "z": z,
                "before": before,
                "before_se": before_se,
                "after": after,
                "after_se": after_se,
            }
        )
        summary = {
            "mean_change": float(gains.mean()),
            "mean_change_se": float(table["change"].std() / np.sqrt(len(table))),
            "rose": int((reliable & (gains > 0)).sum()),
            "fell": int((reliable & (gains < 0)).sum()),
            "effect_sizes": effect_sizes(bank.model, bank.units, sat, [before, after]),
            "scale_mean": bank.units.mean,
            "scale_unit": bank.units.unit,
        }
        return Gains(before=first, after=second, pairing=pairing, persons=table, summary=summary)


def given_population(
    units: Units, mean: float | None, variance: float | None
) -> tuple[float | None, float | None]:
    """A mean and a variance that were given in these units, checked and in logits."""
    mean = None if mean is None else units.logit(mean)
    variance = None if variance is None else variance / units.unit**2
    check_population(mean, variance)
    return mean, variance
