"""Findings on a calibration of several dimensions, and the table of dimensions that they advise."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from ogive.core.advice import Fix, option
from ogive.core.columns.dimension_checks import REVISED
from ogive.dimensions.membership import MOST_DIMENSIONS
from ogive.irt.checks.discrimination import SAME_TRAIT
from ogive.present.advice import Advice, quoted
from ogive.present.calibration.findings_keys import backward_advice
from ogive.present.calibration.findings_structure import structure
from ogive.present.dimensions.usual_findings import Placed, gathered, usual_findings
from ogive.present.findings import (
    CAUTION,
    HELD_BACK,
    PROBLEM,
    Finding,
    as_table,
    named,
    not_converged,
    subject,
)
from ogive.studies.subscales.checks import DimensionChecks
from ogive.studies.subscales.distinctness import ALIKE, DISTINCT, UNSURE

APART, PLACEMENT = "distinct dimensions", "placement"


class DimensionFindings:
    """The findings of a run. No dimensions are joined while an item is misplaced.

    Attributes:
        placed: Each finding, after the dimensions that it is about.
        changes: The dimension that each of these items should have instead.
        is_settled: Whether no fault that distorts the correlations was found.
    """

    def __init__(self, checks: DimensionChecks, folder: Path | None) -> None:
        self.checks, self.joint, self._folder = checks, checks.joint, folder
        self.changes: dict[str, str] = {}
        self.placed: list[Placed] = []
        self.is_settled = False
        estimation = self.joint.estimation
        if not estimation.converged:
            remedy = t"look for rare categories, and for dimensions that are nearly the same"
            self.placed = [
                ((), not_converged(estimation.stop_reason, estimation.iterations, remedy))
            ]
            return
        misplaced = list(self._misplaced())
        usual = list(self._usual())
        self.placed += [*misplaced, *gathered(usual), *self._unchecked()]
        self.is_settled = not misplaced and not any(HELD_BACK in f.grounds for _, f in usual)
        if self.is_settled:
            self.placed += [*self._alike(), *self._unsure(), *self._no_added_value()]

    def table(self, *, for_links: bool = False) -> pd.DataFrame:
        """for_links: a topic then says whose section holds the evidence."""
        ranked = sorted(self.placed, key=lambda placed: placed[1].level != PROBLEM)
        if for_links:
            ranked = [
                (names, f if f.topic in (APART, PLACEMENT) or not names else _linked(names[0], f))
                for names, f in ranked
            ]
        table = as_table(finding for _, finding in ranked)
        return table.assign(dimension=[", ".join(names) for names, _ in ranked])

    @property
    def revised(self) -> pd.DataFrame | None:
        """The table of dimensions with the changes, by the file's own columns."""
        if not self.changes:
            return None
        repairs, items = self.joint.reported.problem.settings.repairs, self.joint.items
        given = dict(zip(items["item"], items["dimension"], strict=True))
        by_column = {
            column: name
            for item, name in [*given.items(), *self.changes.items()]
            for column in repairs.sources(item)
        }
        return pd.DataFrame(by_column.items(), columns=["item", "dimension"])

    def _rerun(self) -> Advice:
        if self._folder is None:
            return f"pass the result's `{REVISED.name}` as `{option('dimensions')}`"
        # These results would replace their own input, so the next need a folder of their own.
        folder = self._folder
        out = f"{folder}-revised" if folder.name not in ("", "..") else folder / "revised"
        return (
            t"run again with {Fix(dimensions=str(folder / REVISED.file))} "
            t"{quoted(Fix(out=str(out)))} in place of the earlier ones"
        )

    def _misplaced(self) -> Iterator[Placed]:
        table = self.checks.placement
        if (rows := table[table["flagged"]]).empty:
            return
        self.changes |= dict(zip(rows["item"], rows["other"], strict=True))
        cases = named(
            f"{row.item} correlates {row.other_correlation:.2f} with {row.other} but "
            f"{row.correlation:.2f} with {row.dimension}"
            for row in rows.itertuples()
        )
        moves = named(f"{item} to {name}" for item, name in self.changes.items())
        yield (
            tuple(dict.fromkeys(rows["dimension"])),
            Finding(
                PROBLEM,
                PLACEMENT,
                subject(rows["item"], "belongs to another dimension", "belong to other dimensions"),
                f"{cases}. A misplaced item misfits and distorts the correlations, so neither is "
                "reported yet.",
                t"If the content agrees, move {moves}: {self._rerun()}.",
                tuple(rows["item"]),
            ),
        )

    def _usual(self) -> Iterator[tuple[str, Finding]]:
        misplaced, everything = set(self.changes), self.joint.items["item"].tolist()
        for name, review in self.checks.reviews.items():
            has_misplaced = not misplaced.isdisjoint(review.result.items["item"])
            for finding in usual_findings(review, everything):
                # What a stranger does to a scale is seen again once it has left, if it is real.
                if has_misplaced and finding.topic not in ("targeting", "link"):
                    continue
                if finding.topic == "dimensionality" and finding.level == PROBLEM:
                    finding = self._splitting(name, finding)
                if finding.topic == "precision":
                    jointly = self.joint.estimation.reliability[name]
                    grounds = (
                        f"The joint measures have reliability {jointly:.2f}. From its items alone, "
                    )
                    finding = replace(finding, grounds=grounds + finding.grounds)
                yield name, finding

    def _splitting(self, name: str, finding: Finding) -> Finding:
        """The finding of two traits in one dimension, where the cure is one more dimension."""
        taken = {other.casefold() for other in (*self.joint.names, *self.changes.values())}
        if len(taken) >= MOST_DIMENSIONS:
            return finding
        second = structure(self.checks.reviews[name]).second_trait
        items = [item for item in finding.items if item in second]
        numbered = (f"{name}{number}" for number in range(2, MOST_DIMENSIONS + 3))
        self.changes |= dict.fromkeys(items, next(n for n in numbered if n.casefold() not in taken))
        advice = (
            t"If the sets differ in content, give {named(items)} a dimension of their own: "
            t"{self._rerun()}."
        )
        return replace(finding, advice=advice)

    def _unchecked(self) -> Iterator[Placed]:
        if reasons := self.checks.unchecked:
            yield (
                tuple(reasons),
                Finding(
                    CAUTION,
                    PLACEMENT,
                    f"The items of {named(reasons)} could not be checked",
                    " ".join(f"{name}: {reason}." for name, reason in reasons.items()),
                    "Such a dimension's measures lean on the other dimensions. Add items to it.",
                ),
            )

    def _alike(self) -> Iterator[Placed]:
        pairs, names = self.checks.pairs, self.joint.names
        if (rows := pairs[pairs["verdict"] == ALIKE]).empty:
            return
        links = np.zeros((len(names), len(names)))
        for row in rows[rows["correlation"] > 0].to_dict("records"):
            links[names.index(row["dimension"]), names.index(row["other"])] = 1
        count, labels = connected_components(links, directed=False)
        items, advice = self.joint.items, t"Report one measure: leave out `{option('dimensions')}`."
        if not links.any():
            opposite = items["item"][items["dimension"] == rows["other"].iloc[0]]
            repairs = self.joint.reported.problem.settings.repairs
            columns = dict.fromkeys(column for item in opposite for column in repairs.sources(item))
            data = self.joint.as_read
            turning = backward_advice(list(columns), data.reversed, data.blank_rules is not None)
            advice = t"They are two ends of one scale. {turning}"
        elif count > 1:
            for item, name in zip(items["item"], items["dimension"], strict=True):
                together = np.array(names)[labels == labels[names.index(name)]]
                self.changes.setdefault(item, "+".join(together))
            advice = t"Join them: {self._rerun()}."
        yield (
            _among(rows),
            Finding(
                CAUTION,
                APART,
                f"{_pair_names(rows)} are too alike to be reported apart",
                f"{_correlations(rows)} From {SAME_TRAIT:.2f}, two dimensions rank persons alike.",
                advice,
            ),
        )

    def _unsure(self) -> Iterator[Placed]:
        pairs = self.checks.pairs
        if len(rows := pairs[pairs["verdict"] == UNSURE]):
            yield (
                _among(rows),
                Finding(
                    CAUTION,
                    APART,
                    f"{_pair_names(rows)} may be too alike to be reported apart",
                    f"{_correlations(rows)} The data do not show that they lie below "
                    f"{SAME_TRAIT:.2f}, from where two dimensions rank persons alike.",
                    "Draw no conclusion from a difference between them. Four times as many "
                    "persons would halve the interval.",
                ),
            )

    def _no_added_value(self) -> Iterator[Placed]:
        pairs, table = self.checks.pairs, self.checks.subscales
        doubtful = _among(pairs[pairs["verdict"] != DISTINCT])
        rows = table[(table["adds_value"] == "no") & ~table["dimension"].isin(doubtful)]
        if len(rows):
            cases = named(
                f"{row.dimension} {row.prmse_alone:.0%} against {row.prmse_total:.0%}"
                for row in rows.itertuples()
            )
            yield (
                tuple(rows["dimension"]),
                Finding(
                    CAUTION,
                    APART,
                    f"{named(rows['dimension'])}: The raw subscore says less than the total does",
                    f"Of the true subscore's variance, it explains less than the total: {cases}.",
                    "For individuals, report the joint measure and its error, not the raw "
                    "subscore. Or add items.",
                ),
            )


def _linked(name: str, finding: Finding) -> Finding:
    return replace(finding, topic=f"{name}: {finding.topic}")


def _among(pairs: pd.DataFrame) -> tuple[str, ...]:
    return tuple(dict.fromkeys(pairs[["dimension", "other"]].to_numpy().ravel().tolist()))


def _pair_names(pairs: pd.DataFrame) -> str:
    return " and ".join(_among(pairs)) if len(pairs) == 1 else f"{len(pairs)} pairs of dimensions"


def _correlations(pairs: pd.DataFrame) -> str:
    cases = (
        f"{row['dimension']} with {row['other']} {row['correlation']:.2f} "
        + ("(no interval)" if np.isnan(row["low"]) else f"({row['low']:.2f} to {row['high']:.2f})")
        for row in pairs.to_dict("records")
    )
    return f"Free of measurement error, the correlations are: {named(cases)}."


def verdict(found: DimensionFindings) -> str:
    """Whether to report the dimensions apart, in a line."""
    if not found.is_settled:
        return "not judged until the problems are mended"
    verdicts = found.checks.pairs["verdict"]
    if verdicts.eq(DISTINCT).all():
        return "yes, every pair is distinct"
    if verdicts.eq(ALIKE).all():
        return "no, one measure serves"
    if verdicts.eq(UNSURE).all():
        return "unsure, the data cannot tell"
    counts = ", ".join(f"{count} {name}" for name, count in verdicts.value_counts().items())
    return f"{'not all' if verdicts.eq(ALIKE).any() else 'unsure'}; of the pairs, {counts}"
