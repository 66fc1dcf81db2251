"""The kind of bank that holds several dimensions."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from ogive.banks.dimensions import generating, scoring
from ogive.banks.dimensions.bank import Dimension, DimensionBank
from ogive.banks.dimensions.schema import DimensionBankFile
from ogive.banks.kind import BankKind, Gains
from ogive.banks.rasch import RaschKind
from ogive.banks.rasch_schema import RaschBankFile
from ogive.core.advice import Fix
from ogive.core.errors import InputError
from ogive.data.generated import Generated
from ogive.data.responses import Responses
from ogive.irt.bank import Units


class DimensionKind(BankKind[Any]):
    """Banks whose items each measure one of several correlated dimensions."""

    name = "dimensions"
    called = "a bank of dimensions"
    bank_type = DimensionBank
    schema = DimensionBankFile
    truth = "measures"
    options = frozenset({"estimator", "plausible_values", "seed", "reverse"})

    def from_file(self, file: DimensionBankFile) -> DimensionBank:
        dimensions = {}
        for name, entry in file.dimensions.items():
            # A dimension's persons are stored as those of an ordinary bank, and so read alike.
            scale = RaschKind().from_file(
                RaschBankFile.model_construct(None, **dict(entry) | {"items": ()})
            )
            dimensions[name] = Dimension(
                items=entry.items,
                population=scale.known_population,
                groups=scale.groups,
                regression=scale.regression,
            )
        return DimensionBank(
            items=tuple(item.as_item() for item in file.items),
            dimensions=dimensions,
            correlations=file.correlations,
            group_correlations=file.group_correlations,
            residual_correlations=file.residual_correlations,
            group_field=file.group_field,
            units=Units(**dict(file.units)),
            rules=file.scoring_rules(),
            persons=file.persons,
        )

    def file_fields(self, bank: DimensionBank) -> dict[str, Any]:
        return super().file_fields(bank) | {"items": RaschKind().file_fields(bank.pooled)["items"]}

    def in_units(
        self, bank: DimensionBank, mean: float | None, unit: float | None
    ) -> DimensionBank:
        return replace(bank, units=bank.units.replaced(mean, unit))

    def score(
        self,
        data: Responses,
        bank: DimensionBank,
        *,
        estimator: str = "eap",
        plausible_values: int | None = None,
        seed: int = 0,
    ) -> scoring.DimensionScores:
        if estimator != "eap":
            raise bank.refusal(str(Fix(estimator=estimator)))
        return scoring.score(data, bank, plausible_values, seed)

    def generate(
        self,
        bank: DimensionBank,
        persons: int | pd.Series | pd.DataFrame | None,
        like: Responses | None,
        seed: int | None,
    ) -> Generated:
        if isinstance(persons, pd.Series):
            raise InputError("A bank of dimensions needs a measure on each of them.")
        return generating.generate(bank, persons, like, seed)

    def change(self, sittings: Sequence[Responses], bank: DimensionBank) -> Gains:
        raise bank.refusal("Measuring change")
