"""A factorial study of adaptive tests: every test design on every bank, replicated."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from ogive.adaptive.simulation import intervals
from ogive.banks.kinds import trait_of
from ogive.core.errors import counted, listing
from ogive.core.progress import tracked
from ogive.core.results import Result
from ogive.studies.adaptive.plan import StudyPlan, combinations
from ogive.studies.adaptive.replication import Replicator


@dataclass(frozen=True, eq=False, repr=False)
class StudyResults(Result):
    """The figures of a study of adaptive tests.

    Attributes:
        results: A row for each condition and replication.
        descriptions: A row for each bank.
    """

    command: ClassVar[str] = "study"

    plan: StudyPlan
    results: pd.DataFrame
    descriptions: pd.DataFrame
    summary: dict[str, Any]

    @classmethod
    def run(cls, replicator: Replicator, outcomes: Iterable[Any], source: str) -> Self:
        """Gather the outcomes of the replicator's jobs, which come in order."""
        plan, results, descriptions = replicator.plan, [], []
        for _, (rows, description) in zip(
            tracked("Simulating", replicator.jobs), outcomes, strict=True
        ):
            results += rows
            descriptions.append(description)
        levels = plan.bank_levels | plan.test_levels
        factors = {name: values for name, values in levels.items() if len(values) > 1}
        numbers = {
            tuple(condition.values()): n for n, condition in enumerate(combinations(levels), 1)
        }
        table = pd.DataFrame(
            [
                {
                    "condition": numbers[tuple(chosen.values())],
                    **{_column(n): chosen[n] for n in factors},
                    **figures,
                }
                for chosen, figures in results
            ]
        )
        summary = {
            "source": source,
            "title": plan.title,
            "simulated": True,
            "conditions": len(numbers),
            "replications": plan.replications,
            "examinees": plan.examinees,
            "seed": plan.seed,
            "factors": {_column(name): values for name, values in factors.items()},
            "fixed": {
                name: values[0]
                for name, values in levels.items()
                if len(values) == 1 and (name != "density" or "complex" in plan.bank.structure)
            },
            "populations": replicator.populations,
            "tests": list(replicator.tests_in_words),
            "bank_populations": {
                name: trait_of(bank).simulation.population_in_words()
                for name, bank in replicator.files.items()
            },
        }
        return cls(
            plan,
            table.sort_values(["condition", "replication"], ignore_index=True),
            pd.DataFrame(descriptions),
            summary,
        )

    @property
    def factors(self) -> list[str]:
        return list(self.summary["factors"])

    @cached_property
    def conditions(self) -> pd.DataFrame:
        """The means over the replications, and a 95% interval for the main figure."""
        main, count = self.main_figure, self.plan.replications
        figures = self.results.drop(columns="replication").set_index(["condition", *self.factors])
        groups, squares = (
            table.groupby(level=figures.index.names) for table in (figures, figures**2)
        )
        means, root_mean_squares = groups.mean(), squares.mean() ** 0.5
        if "rmse" in means:
            means["rmse"] = root_mean_squares["rmse"]
        errors = {name: f"{name}_se" for name in means.columns if f"{name}_se" in means}
        for error in errors.values():  # as if only the examinees differed between replications
            means[error] = root_mean_squares[error] / count**0.5
        ends = intervals.over_examinees(main, means, count * self.plan.examinees)
        if not self.plan.bank.file:
            # The banks differ too, which shows only between replications, and not at all in one.
            for name, error in errors.items():
                means[error] = groups[name].sem()
            reach = intervals.t_quantile(count - 1) * means[f"{main}_se"]
            low, high = ends
            ends[low] = np.minimum(ends[low], means[main] - reach).clip(0)
            most = 1 if self.has_skills else np.inf
            ends[high] = np.maximum(ends[high], means[main] + reach).clip(0, most)
        return means.assign(**ends).reset_index()

    def _described(self, prefix: str, label: str) -> pd.DataFrame:
        rows = []
        for what in ("items", "examinees"):
            columns = [n for n in self.descriptions if str(n).startswith(f"{what} {prefix} ")]
            if self.plan.bank.file:
                by = ["file"]
            elif what == "items":
                by = ["skills", "items", "structure", "density"]
            else:
                by = ["skills", "population"]
            by = [name for name in by if name in self.factors]
            for levels, banks in self.descriptions.groupby(
                by or np.zeros(len(self.descriptions)), sort=False
            ):
                rows.append(
                    {
                        "count_of": what,
                        "of": _label(by, levels),
                        **{label + str(n).split()[-1]: banks[n].mean() for n in columns},
                    }
                )
        return pd.DataFrame(rows)

    @cached_property
    def by_skill(self) -> pd.DataFrame:
        """How many items need, and how many examinees have, each skill."""
        return self._described("skill", "skill_")

    @cached_property
    def by_number(self) -> pd.DataFrame:
        """How many items need, and how many examinees have, each number of skills."""
        return self._described("number", "with_")

    @property
    def has_skills(self) -> bool:
        return "pattern_recovery" in self.results

    @property
    def main_figure(self) -> str:
        return "pattern_recovery" if self.has_skills else "rmse"

    def tables(self) -> dict[str, pd.DataFrame]:
        names = ("results", "conditions", *(("by_skill", "by_number") if self.has_skills else ()))
        return {name: getattr(self, name) for name in names}

    def preview(self) -> pd.DataFrame:
        main = self.main_figure
        return self.conditions[[*self.factors, main, f"{main}_se", "mean_length"]]

    def overview(self) -> list[tuple[str, str]]:
        summary = self.summary
        sizes = (
            counted(summary[f"{noun}s"], noun) for noun in ("condition", "replication", "examinee")
        )
        main = self.conditions[self.main_figure]
        return [
            ("Study", f"{summary['source']}: {' x '.join(sizes)}; seed {summary['seed']}"),
            ("Factors", _listed(summary["factors"]) or "none"),
            ("Fixed", _listed({name: [level] for name, level in summary["fixed"].items()})),
            (
                "Profiles right" if self.has_skills else "RMSE",
                f"{main.min():.3f} to {main.max():.3f}",
            ),
        ]


def _column(factor: str) -> str:
    """A factor's column. `max_exposure` is taken, by the highest exposure that came about."""
    return "exposure_cap" if factor == "max_exposure" else factor


def _label(factors: Sequence[str], levels: Any) -> str:
    pairs = zip(factors, levels, strict=True) if factors else ()
    return (
        ", ".join(level if isinstance(level, str) else f"{name} {level}" for name, level in pairs)
        or "all"
    )


def _listed(levels: Mapping[str, Sequence[Any]]) -> str:
    return "; ".join(f"{name}: {listing(values)}" for name, values in levels.items())
