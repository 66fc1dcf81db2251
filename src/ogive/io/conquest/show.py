"""The files of `show`, `show cases`, `equivalence` and `export`."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import compress

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from ogive.io.conquest.categories import category_comment
from ogive.io.conquest.responses import Cases
from ogive.io.conquest.terms import Terms
from ogive.irt.scoring.equations import adjusted
from ogive.irt.scoring.separation import variance
from ogive.numerics.arrays import Floats
from ogive.version import __version__

RULE, LINE = "=" * 80, "-" * 80
_ASTERISK = "An asterisk next to a parameter estimate indicates that it is constrained"


def heading(title: str, *lines: str) -> list[str]:
    return [RULE, f"{title:<58} Ogive {__version__}", *lines, RULE]


def cell(value: float, width: int, decimals: int) -> str:
    """A number in a column, with a blank before it however long it is."""
    if np.isnan(value):
        return " " * width
    return f" {round(value, decimals) + 0.0:>{width - 1}.{decimals}f}"


def _key(parts: Sequence[str]) -> str:
    """The head of a term's row.

    Numbers and labels alternate. A label never ends in what could be taken for an estimate.
    """
    return "".join(
        f" {part:<3}" if n % 2 == 0 and n + 1 < len(parts) else f" {part:<12}"
        for n, part in enumerate(parts)
    )


def _fit(row: pd.Series, name: str) -> str:
    if np.isnan(row.get(name, np.nan)):
        return ""
    low, high = (max(1 + sign * 1.96 * row[f"{name}_sd"], 0) for sign in (-1, 1))
    return f"{cell(row[name], 7, 2)} ({low:5.2f},{high:5.2f}){cell(row[f'{name}_z'], 6, 1)}"


def term_lines(number: int, name: str, table: pd.DataFrame) -> Iterator[str]:
    width = len(_key(table["key"].iloc[0]))
    yield from (
        f"TERM {number}: {name}",
        LINE,
        f"{'   VARIABLES':<{width + 26}}UNWEIGHTED FIT              WEIGHTED FIT",
    )
    yield (
        f"     {name.replace('*', '  '):<{width - 5}}  ESTIMATE  ERROR^   MNSQ       CI         "
        "T    MNSQ       CI         T"
    )
    yield LINE
    for _, row in table.iterrows():
        mark = "*" if row["constrained"] and not np.isnan(row["estimate"]) else " "
        numbers = cell(row["estimate"], 10, 3) + mark + cell(row["se"], 7, 3)
        yield f"{_key(row['key'])}{numbers}{_fit(row, 'outfit')} {_fit(row, 'infit')}".rstrip()
    yield from (LINE, _ASTERISK)
    free = table[~table["constrained"].astype(bool)].dropna(subset=["estimate", "se"])
    if "step" not in name and len(free):
        spread = free["estimate"].var()
        yield "Separation Reliability " + (
            f"= {max(0, 1 - (free['se'] ** 2).mean() / spread):6.3f}"
            if spread > 0
            else "Not Applicable"
        )
        statistic = ((free["estimate"] / free["se"]) ** 2).sum()
        yield (
            f"Chi-square test of parameter equality = {statistic:10.2f},  df = {len(free)},  Sig "
            f"Level = {chdtrc(len(free), statistic):.3f}"
        )
    yield from ("^ Empirical standard errors have been used", RULE)


def estimates_of(terms: Terms, estimator: str) -> tuple[Floats, Floats]:
    persons = terms.result.persons
    return persons[estimator].to_numpy() - terms.case_shifts, persons[f"{estimator}_se"].to_numpy()


def reliability_lines(
    estimates: Mapping[str, tuple[Floats, Floats]], eaps: Floats, total: float, weights: Floats
) -> Iterator[str]:
    """estimates: the MLEs and the WLEs, with their errors. total: the population's variance."""

    def spread_of(values: Floats) -> float:
        measured = ~np.isnan(values)
        return variance(values[measured], weights[measured] / weights[measured].mean())

    for name, (values, errors) in estimates.items():
        spread, measured = spread_of(values), ~np.isnan(values)
        noise = np.average(errors[measured] ** 2, weights=weights[measured])
        value = max(0, 1 - noise / spread) if spread > 0 else 0
        yield f" {name.upper()} Person separation RELIABILITY: {value:7.3f}"
    yield f" EAP/PV RELIABILITY:                {spread_of(eaps) / total:7.3f}"


def _reliabilities(terms: Terms) -> Iterator[str]:
    return reliability_lines(
        {name: estimates_of(terms, name) for name in ("mle", "wle")},
        estimates_of(terms, "eap")[0],
        terms.population["estimate"].iloc[-1],
        terms.job.cases.weights_or_ones,
    )


def response_model(terms: Terms, title: str, deviance: str) -> list[str]:
    """The opening of a show file: the summary, and the table of each term."""
    job, estimation = terms.job, terms.result.estimation
    lines = [
        *heading(title, "SUMMARY OF THE ESTIMATION"),
        "Estimation method was: marginal maximum likelihood, integrated to full precision",
        "Assumed population distribution was: Gaussian",
        f"Constraint was: {'DEFAULT' if job.constraint == 'items' else job.constraint.upper()}",
        f"The regression model: {' '.join(job.regressors)}".rstrip(),
        f"The item model: {job.model.text}",
        f"Sample size: {len(job.data)}",
        f"Final Deviance: {deviance}",
        f"Total number of estimated parameters: {estimation.parameters}",
        f"The number of iterations: {estimation.iterations} ({estimation.stop_reason})",
        *heading(title, "TABLES OF RESPONSE MODEL PARAMETER ESTIMATES"),
    ]
    for number, (name, table) in enumerate(terms.tables().items(), 1):
        lines += term_lines(number, name, table)
    return lines


def show(terms: Terms, title: str) -> str:
    """The text of a show file."""
    job, estimation = terms.job, terms.result.estimation
    control = terms.result.control
    exact = terms.deviance == (control.exact_deviance if control else estimation.deviance)
    on_nodes = "" if exact else f"  (on {job.nodes} Gauss-Hermite nodes)"
    lines = response_model(terms, title, f"{terms.deviance:14.5f}{on_nodes}")
    *coefficients, of_variance = (
        f"{name:<24}{cell(value, 8, 3)}" + ("" if np.isnan(error) else f" ({error:6.3f})")
        for name, value, error in terms.population.itertuples(index=False)
    )
    lines += [
        *heading(title, "TABLES OF POPULATION MODEL PARAMETER ESTIMATES"),
        "REGRESSION COEFFICIENTS",
        "",
        *coefficients,
        RULE,
    ]
    matrix = "COVARIANCE/CORRELATION MATRIX"
    lines += [f"CONDITIONAL {matrix}" if job.regressors else matrix, "", of_variance, RULE]
    lines += ["RELIABILITY COEFFICIENTS", "", *_reliabilities(terms), RULE]
    for item, codes in terms.categories_to_state().items():
        lines.append(category_comment(job.cases.item_numbers[item], codes))
    return "\n".join([*lines, ""])


def plausible_values(terms: Terms, count: int, seed: int) -> Floats:
    """(cases, count) plausible values on ConQuest's scale."""
    return terms.result.view.plausible_values(count, seed) - terms.case_shifts[:, None]


def case_ids(cases: Cases) -> list[str]:
    """What follows each case's number: its pid, if it has one."""
    fields = cases.fields
    return [f" {pid:>10}" for pid in fields["pid"]] if "pid" in fields else [""] * len(fields)


def show_cases(terms: Terms, kind: str, count: int, seed: int) -> str:
    """The text of a file of the cases' estimates. A case with no responses is left out."""
    persons, ids = terms.result.persons, case_ids(terms.job.cases)
    values, errors = estimates_of(terms, "eap" if kind == "latent" else kind)
    if kind == "latent":
        columns = [*plausible_values(terms, count, seed).T, values, errors]
        draws = "".join(f"{n:>5} {{:10.2f}}\n" for n in range(1, count + 1))
        form = "{:>5}{}\n" + draws + "      {:10.5f}\n" * 2
    elif kind in ("wle", "mle"):
        scores = persons["raw_score"].to_numpy(float, na_value=np.nan)
        if kind == "mle":  # which moves extreme scores inward
            groups = terms.result.person_groups
            scores = scores + groups.for_persons(adjusted(groups.raw, groups.maximum) - groups.raw)
        columns = [scores, persons["max_score"].to_numpy(), values, errors]
        form = "{:>5}{} {:10.2f} {:10.2f} {:10.5f} {:10.5f}\n"
    else:
        columns = [values, errors, 1 - errors**2 / terms.population["estimate"].iloc[-1]]
        form = "{:>5}{} {:10.5f} {:10.5f} {:10.5f}\n"
    numbers = [column.tolist() for column in columns]
    rows = zip(terms.job.cases.case_numbers, ids, *numbers, strict=True)
    return "".join(form.format(*row) for row in compress(rows, ~np.isnan(values)))


def equivalence(terms: Terms, title: str, estimator: str) -> str:
    """The text of a table from raw scores to estimates."""
    table = terms.result.scores_on()
    scores = table["raw_score"].to_numpy(float)
    if estimator == "mle":
        scores = scores[0] + adjusted(scores - scores[0], np.ptp(scores, keepdims=True))
    rows = (
        f"{score:10.5f}{value:10.5f}{error:10.5f}"
        for score, value, error in zip(
            scores, table[estimator], table[f"{estimator}_se"], strict=True
        )
    )
    lines = heading(
        title,
        f"{estimator.upper()} Equivalence Table for Dimension 1",
        f"The item model: {terms.job.model.text}",
    )
    return "\n".join(
        [
            *lines,
            " Score      Estimate   Std Error",
            LINE,
            *rows,
            RULE,
            "Computations assume complete data and integer scoring",
            RULE,
            "",
        ]
    )


def lacking_parameters(terms: Terms) -> list[str]:
    """Items with no estimate, or with an unused inner category. A parameter file cannot say so."""
    categories = terms.solution.model.categories
    whole = categories.active & (categories.used.sum(axis=0) == categories.top + 1)
    return [terms.job.data.items[i] for i in np.flatnonzero(~whole)]


def export(terms: Terms, kind: str) -> str:
    """The text of an exported file of parameters, coefficients or the covariance."""
    population = terms.population
    if kind == "covariance":
        return f"  1  1 {population['estimate'].iloc[-1]:12.5f}\n"
    if kind == "reg_coefficients":
        return "".join(
            f"  1 {n:>2} {value:12.5f}\n" for n, value in enumerate(population["estimate"][:-1])
        )
    return export_parameters(terms)


def export_parameters(terms: Terms) -> str:
    rows = []
    for name, table in terms.tables().items():
        # Only free parameters are numbered, but anchored ones count as free.
        if name == terms.job.cases.facet:
            table = table[terms.free_items]
        elif "step" in name:
            table = table[table["estimate"].notna() & table["estimate"].shift(-1).notna()]
        else:
            table = table[~table["constrained"]]
        for key, value in zip(table["key"], table["estimate"], strict=True):
            labels = [*key[1::2], key[-1]] if len(key) % 2 else key[1::2]
            parts = zip(name.split("*"), labels, strict=True)
            comment = " ".join(f"{part} {label}" for part, label in parts)
            rows.append((value, comment.replace("*/", "")))
    lines = [f"{n:>5} {value:12.5f}  /* {comment} */" for n, (value, comment) in enumerate(rows, 1)]
    lines += [category_comment(n + 1, codes) for n, codes in terms.categories_to_state().items()]
    return "".join(f"{line}\n" for line in lines)
