"""flexMIRT's -prm files.

A line has its kind, a label, a group, the number of factors and a type. That of an item goes on
with the number of categories, any logit of a guess, the intercepts and the slope. D is 1.
"""

import re

from scipy.special import expit

from ogive.data.table import Table
from ogive.io.banks.parameter_lines import ParameterFile, Row, side_by_side

_GROUP, _ITEM = "0", "1"
_THREE_PARAMETERS, _GRADED, _NOMINAL = "1", "2", "3"
_NORMAL, _HISTOGRAM = "0", "1"
# In the numbered lines of other programs, a decimal number stands where this has a label.
_FIRST_LINE = re.compile(r"\s*[01]\s+(?!-?\d*\.\d+\s)\S[^\t]{0,60}?(\s+\d{1,3}){3}(\s+[-.\d]+){2}")


def flexmirt_table(file: ParameterFile) -> Table | None:
    """One group's items and population, if this is such a file."""
    if file.lines and file.lines[0][1].startswith("flexMIRT(R)"):
        raise file.error(
            file.lines[0][0],
            "begins flexMIRT's printed results, which are rounded. Give its -prm.txt file, which "
            "SavePRM = Yes writes.",
        )
    if not file.lines or not _FIRST_LINE.match(file.lines[0][1]):
        return None
    lines = {
        number: [cell.strip() for cell in line.split("\t" if "\t" in line else None)]
        for number, line in file.lines
    }
    for number, cells in lines.items():
        if len(cells) < 7 or cells[0] not in (_GROUP, _ITEM):
            raise file.error(number, "is neither an item nor a group of flexMIRT's.")
        if cells[3] != "1":
            raise file.error(
                number, f"has {cells[3]} factors. Multidimensional items cannot be read."
            )
    group = file.chosen(list(dict.fromkeys(cells[2] for cells in lines.values())), "groups")
    rows, population = {}, {}
    for number, (kind, label, of_group, _, form, *texts) in lines.items():
        if of_group == group and kind == _ITEM:
            rows[number] = {"item": label} | _item(file, number, form, file.numbers(number, texts))
        elif of_group == group:
            population = _population(file, number, form, file.numbers(number, texts))
    return file.table({number: row | population for number, row in rows.items()}) if rows else None


def _item(file: ParameterFile, line: int, form: str, numbers: list[float]) -> Row:
    if form == _NOMINAL:
        raise file.error(
            line,
            "is a nominal item, which cannot be read. flexMIRT saves generalised partial credit "
            "items in that form too: give those as a table of item, a, b, tau1, tau2, ..., where "
            "each tau is a d of its printed output with the sign changed.",
        )
    categories, *intercepts, slope = numbers
    guess = float(expit(intercepts.pop(0))) if form == _THREE_PARAMETERS and intercepts else 0.0
    if form not in (_THREE_PARAMETERS, _GRADED) or len(intercepts) != categories - 1 or not slope:
        raise file.error(line, "is not a whole 3PL or graded item with a slope.")
    model = "3pl" if form == _THREE_PARAMETERS else "grm" if categories > 2 else "2pl"
    row: Row = {"model": model, "slope": slope, "guess": guess, "scaling_constant": 1}
    return row | side_by_side(-intercept / slope for intercept in intercepts)


def _population(file: ParameterFile, line: int, form: str, numbers: list[float]) -> Row:
    """A histogram has the number and reach of its nodes first, and their weights last."""
    moments = {_NORMAL: numbers, _HISTOGRAM: numbers[2:4]}.get(form, [])
    if len(moments) != 2:
        raise file.error(line, "is a group that is neither normal nor a histogram.")
    return {"population_mean": moments[0], "population_variance": moments[1]}
