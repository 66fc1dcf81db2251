"""The kind of bank that holds raters."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from ogive.banks.kind import BankKind, Gains
from ogive.banks.rater_schema import RaterBankFile
from ogive.core.errors import InputError
from ogive.data.generated import Generated
from ogive.data.responses import Responses
from ogive.irt.bank import Population, Units
from ogive.raters.bank import BankFacet, Criterion, Interaction, RaterBank, RatingScale
from ogive.raters.scoring import RaterScores, score_occasions


def only_for_scoring(user: str) -> InputError:
    return InputError(
        f"{user} cannot use {RaterKind.called}. It serves to score ratings, and as their anchors."
    )


class RaterKind(BankKind[Any]):
    """Banks of the many-facet model."""

    name = "raters"
    called = "a bank of raters"
    bank_type = RaterBank
    schema = RaterBankFile
    truth = "measures"
    options = frozenset({"estimator", "unknown"})

    def from_file(self, file: RaterBankFile) -> RaterBank:
        return RaterBank(
            facets={name: BankFacet(**dict(entry)) for name, entry in file.facets.items()},
            criterion=file.criterion,
            items={name: Criterion(**dict(entry)) for name, entry in file.items.items()},
            scales={name: RatingScale(**dict(entry)) for name, entry in file.scales.items()},
            population=Population(**dict(file.population)),
            thresholds=file.thresholds,
            interactions=tuple(Interaction(**dict(entry)) for entry in file.interactions),
            estimator=file.estimator,
            error_factor=file.error_factor,
            units=Units(**dict(file.units)),
            rules=replace(file.scoring_rules(), reversed=file.reversed),
            persons=file.persons,
        )

    def in_units(self, bank: RaterBank, mean: float | None, unit: float | None) -> RaterBank:
        return replace(bank, units=bank.units.replaced(mean, unit))

    def score(self, data: Responses, bank: RaterBank, **options: str | None) -> RaterScores:
        return score_occasions(data, bank, **options)

    def generate(
        self,
        bank: RaterBank,
        persons: int | pd.Series | None,
        like: Responses | None,
        seed: int | None,
    ) -> Generated:
        raise only_for_scoring("Generating responses")

    def change(self, sittings: Sequence[Responses], bank: RaterBank) -> Gains:
        raise only_for_scoring("Measuring change")
