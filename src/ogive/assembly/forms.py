"""Assembled forms, and their tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from ogive.assembly.conflicts import refusal
from ogive.assembly.search import GOOD_GAP, NO_GAP, best_forms
from ogive.assembly.specification import Specification
from ogive.core.errors import counted, listing
from ogive.core.progress import announce
from ogive.core.results import Result, figure
from ogive.numerics.arrays import Flags, Floats, Ints, ratio

_CURVE_POINTS, _CURVE_SDS = 61, 3


@dataclass(frozen=True, eq=False, repr=False)
class AssembledForms(Result):
    """Forms that meet a specification. They are numbered from 1.

    Attributes:
        wanted: The specification.
        chosen: (forms, the bank's items).
    """

    command: ClassVar[str] = "assemble"

    wanted: Specification
    chosen: Flags
    summary: dict[str, Any]

    @classmethod
    def run(cls, wanted: Specification, source: str, notes: Sequence[str] = ()) -> Self:
        announce("Assembling")
        found = best_forms(wanted)
        if found.forms is None:
            raise refusal(wanted, found)
        precision, bank = wanted.precision(found.forms), wanted.bank
        bound = max(found.bound, precision)  # but for the solver's rounding
        gap = 1 - precision / bound if precision < bound * (1 - NO_GAP) else 0.0
        if gap > GOOD_GAP:
            notes = [
                *notes,
                "The search stopped at its limit, so better forms may exist. It is also possible "
                "that none reach the bound, which may rest on fractions of items.",
            ]
        several = wanted.n_forms > 1
        summary = {
            "source": source,
            "bank": bank.fingerprint,
            "items": len(bank.items),
            "usable_items": int(bank.for_everyone.sum()),
            "forms": wanted.n_forms,
            "length": wanted.length,
            "anchors": [bank.names[item] for item in np.flatnonzero(wanted.anchors)],
            "cuts": bank.units.measure(wanted.cuts).tolist(),
            "overlap": wanted.overlap if several else None,
            "score_tolerance": wanted.score_tolerance if several else None,
            "information_tolerance": wanted.information_tolerance if several else None,
            "precision": precision,
            "bound": bound,
            "gap": gap,
            "notes": list(notes),
        }
        return cls(wanted, found.forms, summary)

    @cached_property
    def _orders(self) -> Ints:
        """(forms, length): the items from easy to hard, with each anchor at one position in all."""
        anchors = self.wanted.anchors
        rising: Ints = np.argsort(self.wanted.bank.model.locations, kind="stable")
        orders: Ints = np.array([rising[form[rising]] for form in self.chosen])
        positions: Ints = np.nonzero(anchors[orders])[1].reshape(len(orders), -1)
        held = np.isin(np.arange(orders.shape[1]), positions.sum(axis=0) // len(orders))
        for order in orders:
            order[held], order[~held] = order[anchors[order]], order[~anchors[order]]
        return orders

    @cached_property
    def item_names(self) -> dict[int, list[str]]:
        """Each form's items in their order, by the form's number."""
        names = self.wanted.bank.names
        return {n: [names[item] for item in order] for n, order in enumerate(self._orders, 1)}

    @cached_property
    def forms(self) -> pd.DataFrame:
        bank, (count, length) = self.wanted.bank, self._orders.shape
        items: Ints = self._orders.ravel()
        return pd.DataFrame(
            {
                "form": np.repeat(np.arange(1, count + 1), length),
                "position": np.tile(np.arange(1, length + 1), count),
                "item": [bank.names[item] for item in items],
                "measure": bank.units.measure(bank.model.locations[items]),
                "anchor": self.wanted.anchors[items],
            }
        )

    def _along(self, logits: Floats) -> pd.DataFrame:
        """Each form at each of these measures."""
        model, units = self.wanted.bank.model, self.wanted.bank.units
        expected, information = model.expected_and_information(
            model.every_item[:, None], logits[None]
        )
        by_form = (self.chosen @ information).ravel()
        return pd.DataFrame(
            {
                "form": np.repeat(list(self.item_names), len(logits)),
                "measure": np.tile(units.measure(logits), len(self.chosen)),
                "expected_score": (
                    self.chosen @ (expected + model.categories.lowest[:, None])
                ).ravel(),
                "information": by_form,
                "sem": units.error(np.sqrt(ratio(1, by_form))),
            }
        )

    @cached_property
    def targets(self) -> pd.DataFrame:
        table = self._along(self.wanted.places)
        table["cut"] = np.tile(np.isin(self.wanted.places, self.wanted.cuts), len(self.chosen))
        columns = ["measure", "cut", "form", "expected_score", "information", "sem"]
        return table[columns].sort_values(["measure", "form"], ignore_index=True)

    @cached_property
    def curves(self) -> pd.DataFrame:
        population, places = self.wanted.bank.known_population, self.wanted.places
        reach = _CURVE_SDS * population.variance**0.5
        low = min(population.mean - reach, places[0] - 1)
        high = max(population.mean + reach, places[-1] + 1)
        return self._along(np.linspace(low, high, _CURVE_POINTS))

    @cached_property
    def blueprint(self) -> pd.DataFrame:
        constraints = self.wanted.blueprint.constraints[:-1]  # the last is the length
        amounts = self.wanted.blueprint.amounts[:-1, :-1]
        return pd.DataFrame(
            {
                "constraint": [c.name for c in constraints],
                "min": [c.least or np.nan for c in constraints],
                "max": [c.most if c.most < np.inf else np.nan for c in constraints],
                "bank": amounts.sum(axis=0),
                **{f"form_{n}": form @ amounts for n, form in enumerate(self.chosen, 1)},
            }
        )

    @cached_property
    def overlap(self) -> pd.DataFrame:
        numbered = enumerate(self.chosen & ~self.wanted.anchors, 1)
        rows = [(m, n, (one & other).sum()) for (m, one), (n, other) in combinations(numbered, 2)]
        return pd.DataFrame(rows, columns=["form", "other", "shared"])

    def tables(self) -> dict[str, pd.DataFrame]:
        names = ("forms", "targets", "curves", "blueprint", "overlap")
        return {name: table for name in names if len(table := getattr(self, name))}

    def preview(self) -> pd.DataFrame:
        return self.targets[self.targets["cut"]] if self.summary["cuts"] else self.targets

    @cached_property
    def differences(self) -> tuple[float, float]:
        """The most that two forms differ in expected score, and as a share in information."""
        by_place = self.targets.groupby("measure")[["expected_score", "information"]]
        low, high = by_place.min(), by_place.max()
        shortfall = 1 - low["information"] / high["information"]
        return float((high - low)["expected_score"].max()), float(shortfall.max())

    def overview(self) -> list[tuple[str, str]]:
        summary, wanted = self.summary, self.wanted
        forms = f"{summary['forms']} of {counted(summary['length'], 'item')}"
        if anchors := summary["anchors"]:
            forms += f", with {counted(len(anchors), 'anchor')}"
        lines = [
            (
                "Bank",
                f"{summary['source']}; {summary['usable_items']:,} of "
                f"{counted(summary['items'], 'item')} may be used",
            ),
            ("Forms", forms),
        ]
        if len(self.blueprint) or len(wanted.enemies):
            constraints = counted(len(self.blueprint), "constraint")
            lines.append(
                (
                    "Blueprint",
                    f"met: {constraints}, {counted(len(wanted.enemies), 'pair')} of enemies",
                )
            )
        lines += [("Target", self._target_in_words()), ("Best", self._gap_in_words())]
        if summary["forms"] > 1:
            points, share = self.differences
            most, noun = self.overlap["shared"].max(), "other item" if anchors else "item"
            shared = f"at most {counted(most, noun)}" if most else f"no {noun}"
            words = (
                f"within {figure(points)} points of expected score and {share:.1%} of information; "
                f"two forms share {shared}"
            )
            lines.append(("Parallel", words))
        return lines

    def _target_in_words(self) -> str:
        summary, units = self.summary, self.wanted.bank.units
        error = figure(abs(units.unit) * summary["precision"] ** -0.5)
        if cuts := summary["cuts"]:
            return (
                f"information of at least {figure(summary['precision'])} (standard error {error}) "
                f"at {listing(map(figure, cuts))}"
            )
        population = self.wanted.bank.known_population
        return (
            f"the population, with mean {figure(units.measure(population.mean))} and SD "
            f"{figure(abs(units.unit) * population.variance**0.5)}: a typical EAP error of about "
            f"{error}"
        )

    def _gap_in_words(self) -> str:
        if not (gap := self.summary["gap"]):
            return "proved: nothing that meets the same rules does better"
        # Rounded up, so that the claim stays true.
        return f"within {np.ceil(gap * 1e4) / 1e4:.2%} of a bound on the precision that is possible"
