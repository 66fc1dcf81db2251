"""ConQuest's output as Ogive's input: show files and parameter files as banks, and case files."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise, takewhile
from pathlib import Path

import pandas as pd

from ogive.core.errors import InputError
from ogive.data.naming import item_names
from ogive.data.scoring.codes import MOST_CATEGORIES
from ogive.data.table import Table
from ogive.io.companions import Lines
from ogive.io.conquest.categories import category_comment, on_categories, stated_categories
from ogive.io.files import numbered_lines, read_text
from ogive.irt.bank import WIDEST_LOGIT, Bank, BankItem, Population
from ogive.irt.design.anchors import Step

BANK_SUFFIXES = (".shw", ".prm", ".par", ".anc", ".xsi")
_DECIMAL = r"-?\d+\.\d{3,}"
_FIT = re.compile(r"\s\S+\s+\( ?\d+\.\d\d,")
_ITEM_ROW = re.compile(
    rf"\s*(?P<number>\d{{1,6}})\s+(?P<label>.*?)\s+(?P<measure>{_DECIMAL})\*?"
    rf"(?:\s+(?P<error>{_DECIMAL}))?\s*"
)
_STEP_ROW = re.compile(rf"\s*(?P<code>\d{{1,3}})(?:\s+(?P<tau>{_DECIMAL})|\s|$)")
_ITEM_STEP_ROW = re.compile(
    rf"\s*(?P<number>\d{{1,6}})\s+\S.*?\s+(?P<code>\d{{1,3}})"
    rf"(?:\s+(?P<tau>{_DECIMAL})\*?(?:\s+{_DECIMAL})?)?\s*"
)
_LARGEST = 50 * 2**20


def number_rows(source: str, lines: Lines, width: int | None) -> Iterator[tuple[list[float], str]]:
    """Each line's numbers, and its comment."""
    for number, line in lines:
        text, _, comment = line.partition("/*")
        try:
            row = [float(word) for word in text.replace(",", " ").split()]
        except ValueError:
            row = [math.nan]
        if row and (len(row) != (width or len(row)) or not all(map(math.isfinite, row))):
            raise InputError(f"{source}: line {number} must hold {width or 'only'} numbers.")
        if row:
            yield row, comment.partition("*/")[0].strip()


def taus_from_free(free: Sequence[float], lowest: int = 0) -> dict[int, Step]:
    """An item's steps: the free ones, and a last that makes them add up to 0."""
    return {lowest + n + 1: Step(lowest + n, tau) for n, tau in enumerate([*free, -sum(free)])}


def conquest_cases(text: str, path: Path) -> Table | None:
    """A file of `show cases` as a table, or None if it is no such file.

    The estimate and its error are the first numbers with 5 decimals.
    """
    if (estimator := path.suffix.lower()[1:]) not in ("wle", "mle", "eap"):
        return None
    lines = [
        (number, line.split(), re.findall(r"-?\d+\.\d{5}\b", line))
        for number, line in numbered_lines(text)
        if line.strip()
    ]
    for number, _, values in lines:
        if not 2 <= len(values) <= 3:
            raise InputError(
                f"{path}: line {number} is not one case of a one-dimensional `show cases`."
            )

    def person(words: Sequence[str]) -> str:
        """The pid, which stands between the case's number and the scores; or else that number."""
        pid = takewhile(lambda word: not re.fullmatch(r"(-?\d+\.\d{2,})+", word), words[1:])
        return " ".join(pid) or words[0]

    rows = [(person(words), *values[:2], *values[:2]) for _, words, values in lines]
    frame = pd.DataFrame(rows, columns=["person", "measure", "se", estimator, f"{estimator}_se"])
    return Table(frame, str(path), lambda row: f"line {lines[row][0]}")


def read_bank(path: Path, constraint: str | None) -> Bank:
    """The bank in a show file or a parameter file."""
    text = read_text(path, largest=_LARGEST)
    if path.suffix.lower() == ".shw":
        return _from_show(path, text)
    return _from_parameters(path, text, constraint)


def _names(labels: Sequence[str], numbers: Sequence[int]) -> list[str]:
    """The items' names. One without a label shows its number, and deleted numbers are skipped."""
    by_number = {n: label for n, label in zip(numbers, labels, strict=True) if label != str(n)}
    names = item_names([by_number.get(n, "") for n in range(1, max(numbers, default=0) + 1)])
    return [names[n - 1] for n in numbers]


def _bank_item(
    path: Path,
    name: str,
    *,
    measure: float,
    taus: Mapping[int, Step],
    stated: Sequence[int] | None,
    error: float | None = None,
) -> BankItem:
    """An item from its parameters. stated: its categories, where a comment gives them."""
    taus = taus or taus_from_free([])
    if stated:
        if len(stated) < 2 or len(taus) not in (1, len(stated) - 1):
            raise InputError(f"{path}: the categories of item {name} do not fit its steps.")
        taus = on_categories([tau.value for tau in taus.values()] if len(taus) > 1 else [], stated)
    categories = (taus[min(taus)].below, *taus)
    steps = tuple(measure + tau.value for tau in taus.values())
    lowest, highest = categories[0], categories[-1]
    if max(map(abs, steps)) > WIDEST_LOGIT or not 0 < highest - lowest < MOST_CATEGORIES:
        raise InputError(f"{path}: item {name} has no usable estimates.")
    return BankItem(name, categories, steps, (lowest, highest), error)


def _bank(path: Path, items: Sequence[BankItem]) -> Bank:
    if not items:
        raise InputError(f"{path}: it has no item parameters.")
    return Bank(tuple(items), method="mml")


def _shown_items(path: Path, lines: Sequence[str]) -> list[re.Match[str]]:
    """The rows of a show file's item term, each with its number, label, measure and error."""
    numbered = [line for line in lines if re.match(r"\s*\d+\s", line)]
    matches = (_ITEM_ROW.fullmatch(_FIT.split(line)[0]) for line in lines)
    rows = [match for match in matches if match]
    numbers = [int(row["number"]) for row in rows]
    if len(rows) != len(numbered) or any(low >= high for low, high in pairwise([0, *numbers])):
        raise InputError(f"{path}: some item has no estimate.")
    return rows


def _shown_steps(terms: Mapping[str, Sequence[str]], facet: str) -> dict[int, dict[int, float]]:
    """A show file's taus by item number and category. Those that all items share are under 0."""
    listed: dict[int, dict[int, float]] = {}
    for line in terms.get("step", ()):
        if row := _STEP_ROW.match(line):
            listed.setdefault(0, {})[int(row["code"])] = float(row["tau"] or 0)
    for line in terms.get(f"{facet}*step", ()):
        if row := _ITEM_STEP_ROW.fullmatch(_FIT.split(line)[0]):
            listed.setdefault(int(row["number"]), {})[int(row["code"])] = float(row["tau"] or 0)
    return listed


def _from_show(path: Path, text: str) -> Bank:
    parts = re.split(r"(?m)^TERM \d+: *(\S*)", text.partition("TABLES OF POPULATION")[0])
    terms = {
        name.lower().replace("category", "step"): body.partition("An asterisk")[0].splitlines()
        for name, body in zip(parts[1::2], parts[2::2], strict=True)
    }
    facet = next(iter(terms), "item")
    variance = re.search(r"(?m)^Variance(.*)$", text)
    variances = re.findall(_DECIMAL, re.sub(r"\(.*?\)", "", variance[1])) if variance else []
    if (
        not terms
        or set(terms) - {facet, "step", f"{facet}*step"}
        or len(terms) > 2
        or len(variances) > 1
    ):
        raise InputError(
            f"{path}: a bank needs the show file of one dimension, with the model item, item + "
            "step or item + item*step. One with raters can anchor `ogive run`, through import "
            "anchor_parameters."
        )
    rows, listed = _shown_items(path, terms[facet]), _shown_steps(terms, facet)
    numbers = [int(row["number"]) for row in rows]
    taus = []
    for number in numbers:
        values = listed.get(0 if "step" in terms else number, {})
        codes = sorted(values)
        taus.append({code: Step(below, values[code]) for below, code in pairwise(codes)})
    stated = stated_categories(text)
    unknown = [
        n for n, item_taus in zip(numbers, taus, strict=True) if not item_taus and n not in stated
    ]
    if unknown and listed and (lowest := min(map(min, listed.values()))) > 0:
        comments = "\n".join(category_comment(n, (lowest, lowest + 1)) for n in unknown)
        raise InputError(
            f"{path}: its steps start from category {lowest}, and it does not say how the items "
            f"with two categories are coded. Add their codes at its end, as in:\n{comments}"
        )
    names = _names([row["label"] for row in rows], numbers)
    items = [
        _bank_item(
            path,
            name,
            measure=float(row["measure"]),
            taus=item_taus,
            stated=stated.get(int(row["number"])),
            error=float(row["error"]) if row["error"] else None,
        )
        for name, row, item_taus in zip(names, rows, taus, strict=True)
    ]
    mean = re.search(rf"(?m)^CONSTANT\s+({_DECIMAL})", text)
    size = re.search(r"Sample size:\s*(\d{1,12})", text)
    # Under a regression the variance is only the residual one, which is no population.
    plain = re.search(r"(?mi)^The regression model:[ \t]*(constant)?\s*$", text)
    known = mean and variances and plain and 1e-4 <= float(variances[0]) <= 1e4
    return replace(
        _bank(path, items),
        population=Population(float(mean[1]), float(variances[0])) if mean and known else None,
        persons=float(size[1]) if size else None,
    )


def _from_parameters(path: Path, text: str, constraint: str | None) -> Bank:
    """The bank in a parameter file.

    The comments say which are steps. Under the default constraint the last item is left out.
    """
    measures: dict[str, float] = {}
    steps: dict[str, list[float]] = {}
    for (_, value), comment in number_rows(str(path), numbered_lines(text), 2):
        if step := re.fullmatch(r"(?i)(?:\w+\s+(.*?)\s+)?(?:step|category)\s*\d+", comment):
            steps.setdefault(step[1] or "", []).append(value)
        elif comment or constraint:
            label = comment.partition(" ")[2].strip() or str(len(measures) + 1)
            measures[label if label not in measures else f"{label} ({len(measures) + 1})"] = value
        else:
            raise InputError(
                f"{path}: without comments, its items cannot be told from its steps. Use the show "
                "file; or, if all are 0/1 items, add #items or #cases to the file's name."
            )
    last = [label for label in steps if label and label not in measures]
    if (
        len(last) > 1
        or constraint not in (None, "items", "cases", "none")
        or not (last or constraint or (len(steps) == len(measures) > 1))
    ):
        raise InputError(
            f"{path}: it does not show whether the last item is left out. Name the run's "
            f"constraint, as in '{path.name}#items' (the default: the last is minus the sum of "
            f"the others) or '{path.name}#cases'; or use the show file."
        )
    if last or constraint == "items":
        label = last[0] if last else str(len(measures) + 1)
        if label in measures:
            raise InputError(f"{path}: it does not show which item is last. Use the show file.")
        measures[label] = -sum(measures.values())
    names, stated = _names(list(measures), range(1, len(measures) + 1)), stated_categories(text)
    items = [
        _bank_item(
            path,
            name,
            measure=measures[label],
            taus=taus_from_free(steps.get(label, steps.get("", []))),
            stated=stated.get(number),
        )
        for number, (name, label) in enumerate(zip(names, measures, strict=True), 1)
    ]
    return _bank(path, items)
