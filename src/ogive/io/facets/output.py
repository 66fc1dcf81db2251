"""Facets' output file: measures (Table 7), categories (Table 8) and bias (Table 13)."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from ogive.io.facets.job import FileFacet, Job
from ogive.io.facets.measures import measurement_report
from ogive.raters.bias import bias_table
from ogive.raters.elements import separation, threshold_table
from ogive.raters.fitting import FacetFit
from ogive.version import __version__

_EXTREMES = {-1: "Minimum", 1: "Maximum"}


class Column(NamedTuple):
    """A column of figures, with the two lines of its heading."""

    name: str
    above: str
    below: str
    width: int
    decimals: int


def _figure(value: float, decimals: int = 2) -> str:
    """As Facets prints it, without a leading zero."""
    if not np.isfinite(value):
        return ""
    text = f"{round(value, decimals) + 0.0:.{decimals}f}"
    return text.replace("0.", ".", 1) if text.startswith(("0.", "-0.")) else text


def _box(
    panels: Sequence[Sequence[Column]], title: str, *parts: Sequence[Mapping[Any, Any]]
) -> Iterator[str]:
    """A ruled table. Each part is a run of rows, which end in their `text`."""
    width = max(len(title), *(len(row["text"]) for part in parts for row in part)) + 2

    def line(cells: Mapping[str, str], text: str) -> str:
        shown = ("".join(f" {cells[c.name]:>{c.width - 1}}" for c in panel) for panel in panels)
        return f"|{' |'.join(shown)} |{' ' + text:<{width}}|"

    columns = [column for panel in panels for column in panel]
    widths = [*(sum(column.width for column in panel) + 1 for panel in panels), width]
    edge = f"+{'-' * (sum(widths) + len(panels))}+"
    yield edge
    yield line({column.name: column.above for column in columns}, "")
    yield line({column.name: column.below for column in columns}, title)
    for part in parts:
        yield f"|{'+'.join('-' * each for each in widths)}|"
        for row in part:
            cells = {c.name: _figure(row.get(c.name, np.nan), c.decimals) for c in columns}
            yield line(cells, row["text"])
    yield edge


def _significance(statistic: float, df: float) -> str:
    return (
        f"chi-squared: {_figure(statistic, 1)}  d.f.: {df}  significance (probability): "
        f"{_figure(chdtrc(df, statistic))}"
    )


def _summaries(table: pd.DataFrame) -> Iterator[str]:
    parts = {"": table}
    if table["extreme"].any():
        parts = {"With extremes, ": table, "Without extremes, ": table[table["extreme"] == 0]}
    for prefix, part in parts.items():
        for name, of_sample in (("Populn", False), ("Sample", True)):
            found = separation(part["measure"].to_numpy(), part["se"].to_numpy(), of_sample)
            if "rmse" in found:
                yield (
                    f"{prefix}Model, {name}: RMSE {_figure(found['rmse'])}  Adj (True) S.D. "
                    f"{_figure(found['true_sd'])}  Separation {_figure(found['separation'])}  "
                    f"Strata {_figure(found['strata'])}  "
                    f"Reliability {_figure(found['reliability'])}"
                )
    if "df" in (found := separation(table["measure"].to_numpy(), table["se"].to_numpy())):
        test = _significance(found["chi_square"], found["df"])
        yield f"{next(iter(parts))}Model, Fixed (all same) {test}"
    if "exact" in table and (pairs := table["opportunities"].sum() // 2):
        exact, expected = table["exact"].sum() // 2, table["expected"].sum() / 2
        yield (
            f"Inter-Rater agreement opportunities: {pairs}  Exact agreements: {exact} = "
            f"{exact / pairs:.1%}  Expected: {expected:.1f} = {expected / pairs:.1%}"
        )


def _measures(job: Job, fit: FacetFit, each: FileFacet) -> Iterator[str]:
    table = measurement_report(job, fit, each)
    table = table.sort_values("measure", ascending=False, kind="stable")
    wide = 7 + job.decimals
    panels = [
        [
            Column("score", "Total", "Score", 8, 0),
            Column("count", "Total", "Count", 8, 0),
            Column("observed_average", "Obsvd", "Average", 8, 2),
            Column("fair_average", "Fair(Z)" if job.fair_at_zero else "Fair(M)", "Average", 8, 2),
        ],
        [
            Column("measure", "+" if each.sign > 0 else "-", "Measure", wide + 1, job.decimals),
            Column("se", "Model", "S.E.", wide - 1, job.decimals),
        ],
        [
            Column("infit", "Infit", "MnSq", 7, 2),
            Column("infit_z", "", "ZStd", 6, 1),
            Column("outfit", "Outfit", "MnSq", 7, 2),
            Column("outfit_z", "", "ZStd", 6, 1),
        ],
        [Column("discrimination", "Estim.", "Discrm", 7, 2)],
        [Column("point_measure", "Corr.", "PtMea", 6, 2)],
    ]
    if "exact" in table:
        observed = Column("agreement_observed", "Exact", "Obs %", 6, 1)
        panels.append([observed, Column("agreement_expected", "Agree.", "Exp %", 7, 1)])
    digits, rows = len(str(max(each.numbers))), table.to_dict("records")
    for row in rows:
        remark = "Anchored" if row["anchored"] else _EXTREMES.get(row["extreme"])
        row["text"] = f"{row['number']:>{digits}} {row['label']}" + (
            f" ({remark})" if remark else ""
        )
    figures = table[[column.name for panel in panels[:3] for column in panel]]
    footer = [
        {**figures.mean().to_dict(), "text": f"Mean (Count: {len(table)})"},
        {**figures.std(ddof=0).to_dict(), "text": "S.D. (Population)"},
        {**figures.std().to_dict(), "text": "S.D. (Sample)"},
    ]
    yield f"Table 7.{each.number}.1  {each.facet.name} Measurement Report  (arranged by mN).\n"
    yield from _box(panels, f"{'N':>{digits}} {each.facet.name}", rows, footer)
    yield from _summaries(table)


def _categories(job: Job, fit: FacetFit, scale: int, thresholds: pd.DataFrame) -> Iterator[str]:
    name, of_scale = job.scored.names[scale], job.scored.scale == scale
    steps = thresholds[thresholds["scale"] == name].set_index("step")[["threshold", "se"]]
    by_score, rows = steps.to_dict("index"), []
    scores, part = fit.ratings.scores[of_scale], fit.layout.taking_part[of_scale]
    n_used = max(int(part.sum()), 1)
    for score, code in job.scored.categories[scale].items():
        counts = {
            "total": int((scores == score).sum()),
            "used": int((part & (scores == score)).sum()),
        }
        shares = {
            "share": 100 * counts["used"] / n_used,
            "cumulative": 100 * (part & (scores <= score)).sum() / n_used,
        }
        step = {str(key): value for key, value in by_score.get(score, {}).items()}
        remark = "Anchored" if score in job.scored.anchors.get(name, ()) else ""
        rows.append({"code": code, **counts, **shares, **step, "text": remark})
    panels = [
        [
            Column("code", "", "Score", 6, 0),
            Column("total", "Counts", "Total", 9, 0),
            Column("used", "", "Used", 9, 0),
            Column("share", "", "%", 5, 0),
            Column("cumulative", "Cum.", "%", 5, 0),
        ],
        [
            Column("threshold", "Threshold", "Measure", 8 + max(job.decimals, 2), job.decimals),
            Column("se", "", "S.E.", 6 + job.decimals, job.decimals),
        ],
    ]
    yield f"Table 8.{scale + 1}  Category Statistics: {name}.\n"
    yield from _box(panels, "", rows)


def _bias(job: Job, fit: FacetFit, number: int, crossing: list[FileFacet]) -> Iterator[str]:
    table = bias_table(fit, [each.facet for each in crossing])
    table[["size", "se"]] *= job.units.unit
    rows = table.to_dict("records")
    for row in rows:
        row["text"] = "  ".join(row[n] for n in range(len(crossing)))
    panels = [
        [
            Column("observed", "Observd", "Score", 9, 0),
            Column("expected", "Expctd", "Score", 10, 2),
            Column("ratings", "Observd", "Count", 8, 0),
        ],
        [
            Column("size", "Bias+", "Size", 7 + job.decimals, job.decimals),
            Column("se", "Model", "S.E.", 6 + job.decimals, job.decimals),
            Column("t", "", "t", 7, 2),
        ],
        [Column("infit", "Infit", "MnSq", 6, 1), Column("outfit", "Outfit", "MnSq", 7, 1)],
    ]
    yield f"Table 13.{number}.1  Bias/Interaction Report (higher score = higher bias measure).\n"
    yield from _box(panels, "  ".join(each.facet.name for each in crossing), rows)
    yield f"Fixed (all = 0) {_significance((table['t'] ** 2).sum(), len(table))}"


def output_file(job: Job, fit: FacetFit) -> str:
    thresholds = threshold_table(fit, job.units)
    tables = [
        [job.title, f"Ogive {__version__}, in the layout of Facets", *job.ratings.notes],
        *(_measures(job, fit, each) for each in job.facets),
        *(_categories(job, fit, scale, thresholds) for scale in range(len(job.scored.names))),
        *(_bias(job, fit, number, crossing) for number, crossing in enumerate(job.biases, 1)),
    ]
    return "\n\n".join("\n".join(lines) for lines in tables) + "\n"
