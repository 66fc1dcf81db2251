"""The runs of successive repairs, in words and as a page."""

from collections.abc import Sequence

import pandas as pd

from ogive.core.columns.runs import RUNS
from ogive.core.errors import counted
from ogive.core.results import figure
from ogive.present.calibration.report_validation import p_words
from ogive.present.page import Report, Section, Table

# The table is too wide for a page, so it is cut before each of these columns.
_PARTS = {
    "action": ("What was done", "Each action is what differs from the run above."),
    "statistic": (
        "Fit",
        "Under a Rasch model, items are tested by their conditional infit with Holm's correction, "
        "and the item-trait chi-square sums those tests. With slopes, they are tested by S-X², and "
        "the model by M2 or C2. Repairs chosen on the same data flatter the later runs.",
    ),
    "dependent_pairs": (
        "Dependence and DIF",
        "A pair is dependent if its Q3 passes a simulated limit. An item has DIF if it is of class "
        "B or C on any field that was tested.",
    ),
    "contrast": (
        "Unidimensionality",
        "The limits are simulated. The t-tests are Smith's, with a 95% interval. Set their share "
        "against their limit, and not against 5%.",
    ),
    "reliability": (
        "Reliability and targeting",
        "The mean and SD are of the true measures. Floor and ceiling are the shares with the "
        "lowest and highest possible score.",
    ),
}


def run_phrase(row: pd.Series) -> str:
    """The main figures of one run."""
    known = row.dropna()
    parts = [f"{counted(row['persons'], 'person')}, {counted(row['items'], 'item')}"]
    if "p" in known:
        parts.append(
            f"chi-square {row['chi_square']:,.1f} ({row['df']:.1f} df), {p_words(row['p'])}"
        )
    counts = {"misfitting_items": "misfit", "dependent_pairs": "dependence", "dif_items": "DIF"}
    parts.append(", ".join(f"{word} {row[n]}" for n, word in counts.items() if n in known))
    if "t_tests" in known:
        parts.append(f"t-tests {row['t_tests']:.1%} (limit {row['t_tests_critical']:.1%})")
    if "reliability" in known:
        parts.append(f"reliability {figure(row['reliability'])}")
    return "; ".join(filter(None, parts))


def runs_report(runs: pd.DataFrame, notes: Sequence[str]) -> str:
    name, *columns = RUNS.columns
    starts = [n for n, column in enumerate(columns) if column.name in _PARTS]
    sections = []
    for start, stop in zip(starts, [*starts[1:], None], strict=True):
        title, words = _PARTS[columns[start].name]
        table = Table(runs, [name, *columns[start:stop]], RUNS.file, longest_cell=2000)
        sections.append(Section(title, [words, table]))
    first, last = runs.iloc[0], runs.iloc[-1]
    figures = {
        "Runs": str(len(runs)),
        "Items": f"{first['items']} to {last['items']}",
        "Reliability": f"{figure(first['reliability'])} to {figure(last['reliability'])}",
    }
    subtitle = f"From run {first['run']} to run {last['run']}"
    return Report("Successive calibrations", subtitle, None, figures, sections, notes).html()
