"""What each dimension's measures gain by borrowing from the others."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.special import logit

from ogive.banks.dimensions.bank import DimensionBank
from ogive.banks.dimensions.generating import draw_persons, draw_responses
from ogive.banks.dimensions.scoring import Answers, JointPriors, posteriors
from ogive.core.errors import counted
from ogive.core.results import Result, figure
from ogive.data.responses import Responses, data_overview
from ogive.data.score_matrix import ScoreMatrix
from ogive.numerics.arrays import Flags, Floats, ratio, totals
from ogive.studies.reliability.length_curves import lengthening

ADMINISTERED, COMPLETE = "as administered", "complete"
_PERSONS_EACH_REPLICATION = 50
_MOST_RESPONSES = 20_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Borrowing(Result):
    """The reliability of each dimension's EAPs, alone and jointly."""

    command: ClassVar[str] = "reliability"

    dimensions: pd.DataFrame
    summary: dict[str, Any]

    @classmethod
    def run(
        cls,
        bank: DimensionBank,
        responses: Responses | None,
        *,
        source: str,
        replications: int,
        target: float,
        seed: int,
    ) -> Self:
        count = min(replications * _PERSONS_EACH_REPLICATION, _MOST_RESPONSES // len(bank.items))
        tables = [_complete(bank, count, seed)]
        summary: dict[str, Any] = {"source": source, "notes": []}
        if responses is not None:
            answers = Answers.of(responses, bank)
            if (answers.matrix.lengths > 0).sum() < 2:
                raise responses.error("a reliability needs two or more persons with responses.")
            priors = JointPriors.of(answers.data, bank)
            tables.insert(0, _administered(bank, answers, priors))
            summary = answers.summary | {"notes": [*answers.notes, *priors.notes]}
        table = pd.concat(tables, ignore_index=True)
        table[["equivalent_items", "items_for_target"]] = _lengths(bank, table, target, seed)
        table["items_for_target"] = np.ceil(table["items_for_target"])
        facts = {"simulated_persons": count, "target": target, "seed": seed}
        return cls(table, summary | facts | {"dimensions": list(bank.dimensions)})

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"dimensions": self.dimensions}

    @property
    def leading(self) -> pd.DataFrame:
        """The rows of the test as administered, or without responses of the complete one."""
        return self.dimensions[: len(self.summary["dimensions"])]

    def overview(self) -> list[tuple[str, str]]:
        if "item_names" in self.summary:
            lines = data_overview(self.summary)
        else:
            persons = counted(self.summary["simulated_persons"], "simulated person")
            lines = [("Bank", f"{self.summary['source']}: every item, taken by {persons}")]
        for row in self.leading.to_dict("records"):
            text = f"reliability {figure(row['alone'])} alone and {figure(row['joint'])} jointly"
            if np.isfinite(row["equivalent_items"]):
                items = f"{round(row['items'], 1):g}"
                text += f"; its {items} items do the work of {row['equivalent_items']:.1f}"
            lines.append((row["dimension"], text))
        return lines

    def preview(self) -> pd.DataFrame:
        return self.dimensions


def _lengths(bank: DimensionBank, table: pd.DataFrame, target: float, seed: int) -> Floats:
    """(rows, 2) the items that would reach, alone, the joint reliability and the target."""
    alone = table["alone"].where(table["items"] > 0).to_numpy()
    goals = np.column_stack([table["joint"], np.full(len(table), target)])
    gains = logit(goals) - logit(alone)[:, None]
    factors = np.empty_like(gains)
    for name in bank.dimensions:
        rows: Flags = (table["dimension"] == name).to_numpy()
        factors[rows] = lengthening(bank.dimension(name), gains[rows], seed)
    return np.asarray(table[["items"]].to_numpy() * factors)


def _moments(
    bank: DimensionBank, matrix: ScoreMatrix, priors: JointPriors
) -> tuple[Floats, Floats]:
    """(persons, dimensions) the EAPs and the posterior variances. NaN without any response."""
    means, variances = np.full((2, *priors.means.shape), np.nan)
    for members, measures in posteriors(bank, matrix, priors):
        means[members], variances[members] = measures.values[members], measures.errors[members] ** 2
    return means, variances


def _administered(bank: DimensionBank, answers: Answers, priors: JointPriors) -> pd.DataFrame:
    """The variance of the EAPs over that plus the mean posterior variance, as a calibration has."""
    matrix, given = answers.matrix, answers.data.weights
    weights = np.ones(matrix.n_persons) if given is None else given
    answering: Flags = matrix.lengths > 0
    shares = weights[answering] / weights[answering].sum()
    columns = {}
    for name, prior in (("alone", priors.uncorrelated()), ("joint", priors)):
        means, variances = (values[answering] for values in _moments(bank, matrix, prior))
        between, within = shares @ (means - shares @ means) ** 2, shares @ variances
        columns[name] = ratio(between, between + within)
        columns[f"{name}_se"] = bank.units.error(np.sqrt(within))
    of_responses = np.repeat(weights, matrix.lengths) / weights[answering].sum()
    items = totals(bank.dimension_of_items[matrix.items], of_responses, len(bank.dimensions))
    return _table(bank, ADMINISTERED, items, columns)


def _complete(bank: DimensionBank, count: int, seed: int) -> pd.DataFrame:
    """One less the mean posterior variance over the population's, which varies little by chance."""
    rng, in_use = np.random.default_rng(seed), bank.pooled.for_everyone
    pattern = ScoreMatrix.complete(np.zeros((count, len(in_use)), np.int16)).keep_items(in_use)
    matrix = draw_responses(bank, pattern, draw_persons(bank, count, rng), rng)
    means = np.tile(bank.means, (count, 1))
    priors = JointPriors(means, [(np.ones(count, bool), bank.covariance)], [])
    columns = {}
    for name, prior in (("alone", priors.uncorrelated()), ("joint", priors)):
        within = _moments(bank, matrix, prior)[1].mean(axis=0)
        columns[name] = 1 - within / bank.covariance.diagonal()
        columns[f"{name}_se"] = bank.units.error(np.sqrt(within))
    items = totals(bank.dimension_of_items, in_use.astype(float), len(bank.dimensions))
    return _table(bank, COMPLETE, items, columns)


def _table(
    bank: DimensionBank, test: str, items: Floats, columns: dict[str, Floats]
) -> pd.DataFrame:
    figures = {name: columns[name] for name in ("alone", "joint", "alone_se", "joint_se")}
    return pd.DataFrame(
        {"dimension": list(bank.dimensions), "test": test, "items": items} | figures
    )
