"""What `ogive.equate` returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import pandas as pd

from ogive.banks.equating import tables
from ogive.banks.equating.equated import Equated
from ogive.banks.equating.equivalents import LONGEST_FORM
from ogive.banks.equating.linking import Linking
from ogive.banks.equating.methods import METHODS
from ogive.core.advice import option
from ogive.core.errors import counted, listing
from ogive.core.results import figure
from ogive.io.banks.bank_file import dump_bank
from ogive.present.equating.findings import find_in_link
from ogive.results.reviewed import Reviewed
lazy from ogive.present.equating.report import equating_report


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Equating(Equated, Reviewed):
    """The result of `ogive.equate`.

    Attributes:
        bank: The new bank on the old one's scale.
        link: Each common item: its two sets of values, its drift, and whether it is an anchor.
        constants: The slope and intercept by each method.
        removals: What the removal of each anchor did to the constants and the cuts.
        impact: Each cut, with the linking error there. None without cuts.
        conversion: Equivalents of the new form's raw scores. None if a bank is too long for a form.
        linking: What the tables and charts are made from.
    """

    @classmethod
    def of(cls, linking: Linking, new_source: str, old_source: str) -> Self:
        bank, conversion = linking.bank(), tables.conversion_table(linking)
        link, by_testlet, centre = linking.transformation, linking.by_testlet, linking.centre
        summary = {
            "source": new_source,
            "inputs": [new_source, old_source],
            "method": linking.plan.method,
            "screen": linking.plan.rule,
            "slope": link.slope,
            "intercept": link.intercept,
            "anchors": len(linking.screening.kept),
            "removed": [stage.removed for stage in linking.screening.stages[1:]],
            "linking_error": linking.error,
            "linking_margin": linking.replicates.margin_at(centre),
            "linking_error_by_item": linking.by_item.error_at(centre),
            "linking_error_by_testlet": by_testlet.error_at(centre) if by_testlet else None,
            "linking_error_since_base": bank.known_lineage.linking_error,
            "notes": _notes(linking, conversion is not None),
        }
        return cls(
            bank=bank,
            link=tables.link_table(linking),
            constants=tables.constants_table(linking),
            removals=tables.removals_table(linking),
            impact=tables.impact_table(linking),
            conversion=conversion,
            summary=summary,
            linking=linking,
        )

    @cached_property
    def findings(self) -> pd.DataFrame:
        """What is wrong and what to do about it, problems first."""
        return find_in_link(self.linking)

    def texts(self) -> Mapping[str, str]:
        return {"bank.json": dump_bank(self.bank)}

    def overview(self) -> list[tuple[str, str]]:
        linking, summary = self.linking, self.summary
        link, removed = linking.transformation, summary["removed"]
        sizes = (counted(len(bank.items), "item") for bank in (linking.new, linking.old))
        scaled = "new" if linking.anchors.shares_unit else f"{figure(link.slope, 3)} * new"
        line = f"old = {scaled} {'-' if link.intercept < 0 else '+'} {abs(link.intercept):.3f}"
        error = f"{summary['linking_error_by_item']:.3f} logits by item"
        if linking.by_testlet:
            error = f"{linking.error:.3f} logits by testlet; {error}"
        lines = [
            ("Banks", f"{' onto '.join(sizes)}; {len(self.link):,} in common"),
            ("Anchors", f"{summary['anchors']:,} kept; removed {listing(removed)}"),
            ("Link", f"{METHODS[linking.plan.method].title}: {line}"),
            ("Linking error", error),
        ]
        for row in [] if self.impact is None else self.impact.to_dict("records"):
            words = (
                f"{figure(row['cut'])} is a raw score of {row['raw_cut']:.1f} on the new form "
                f"(95%: {row['raw_cut_low']:.1f} to {row['raw_cut_high']:.1f})"
            )
            if pd.notna(row["passing"]):
                words += f"; {row['passing']:.1%} are above it"
            lines.append(("Cut", words))
        return lines

    def preview(self) -> pd.DataFrame:
        return self.link[["item", "role", "old", "new", "displacement"]]

    def report(self) -> str:
        """The report as one HTML page that needs no network."""
        return equating_report(self, self.findings)


def _notes(linking: Linking, has_conversion: bool) -> list[str]:
    notes, new = [], linking.new
    if not has_conversion:
        notes.append(
            f"No raw scores are converted, since a form has over {LONGEST_FORM:,} points. Name the "
            f"forms with {option('new_form')} and {option('old_form')}."
        )
    if new.population is None:
        notes.append("The new bank has no population, so N(0, 1) stands in where one is needed.")
    if linking.anchors.shares_unit and not (new.is_rasch and linking.old.is_rasch):
        notes.append("Rasch anchors give both banks one unit, so the link is a shift alone.")
    if linking.transformation.slope != 1 and not all(item.shapes for item in new.items):
        notes.append("The unit has changed, so the new bank's Rasch items now have a slope.")
    if new.rules.repairs.splits or linking.old.rules.repairs.splits:
        notes.append("Items that were split by group are in a form only if it names a version.")
    if new.reporting and new.reporting != linking.old.reporting:
        notes.append("The new bank's reporting scale is left behind, since its logits have moved.")
    return notes
