"""Which columns of a table with slopes hold what, and the models that Ogive has not."""

import re
from dataclasses import dataclass

import numpy as np

from ogive.core.errors import listing
from ogive.io.banks.metric import UNSTATED, Metric
from ogive.io.banks.parameter_columns import (
    GUESS_HEADINGS,
    MODEL_HEADINGS,
    SLOPE_HEADINGS,
    UPPER_HEADINGS,
    headed,
    heading_of,
)
from ogive.io.side_tables.spare_columns import plain_heading, values_in
from ogive.io.tables.sources import NamedTable

# Headings, as `heading_of` gives them.
_LOCATION = (
    r"difficulty|measure|b(j|par(am)?)?|(irt|par)b|location|threshold|delta|diff|dffclt|"
    r"itemdifficulty|beta"
)
_NUMBERED = re.compile(
    r"(tau|difficulty|deltaj?|betaj?|b|d|step|threshold|thresh|thr|extrmt|catgr|cb)(?:cat)?(\d+)"
)
# No table of Rasch items has these.
_SLOPED_NUMBERED = r"(betaj|deltaj)\d+"
_UNCLEAR_NUMBERED = r"(b|cb|threshold)[2-9]|d\d*"

# By the words that tables have for them.
_MODEL_WORDS = {
    "pcm": r"pcm?|rsm|rasch|partialcredit",
    "2pl": r"[12]plm?",
    "3pl": r"3plm?",
    "gpcm": r"gpcm?|2ppc|generali[sz]edpartialcredit",
    "grm": r"grm?|graded(response)?(model)?",
}
_LACKING_MODELS = r"(4pl|3plu|[123]pno|nrm|nominal|sequential|tutz|ideal|ggum|spline|lca)\w*"


@dataclass(frozen=True, kw_only=True)
class SlopeColumns:
    """The headings of a table's parameters. None means that it has no such column.

    Attributes:
        location: Of a right/wrong item's value, or of the centre of an item's steps.
        numbered: Those of values side by side, by their number.
        kind: What those headings begin with, such as "b" or "tau".
        scores: mirt's scoring of the categories, by category.
        has_intercepts: The values are mirt's, whose logit is a1 * theta + d.
        is_from_mirt: The headings are ones that only mirt has, so D is 1.
        harmless: Columns that only repeat what the models assume.
    """

    slope: str | None
    guess: str | None
    location: str | None
    numbered: dict[int, str]
    kind: str | None
    scores: dict[int, str]
    has_intercepts: bool
    is_from_mirt: bool
    harmless: list[str]

    @property
    def names(self) -> list[str]:
        single = filter(None, (self.slope, self.guess, self.location))
        return [*single, *self.numbered.values(), *self.scores.values(), *self.harmless]


def has_slopes(table: NamedTable, metric: Metric) -> bool:
    """Whether the table needs more than the reader of Rasch items."""
    slopes, guesses = headed(table, SLOPE_HEADINGS), headed(table, GUESS_HEADINGS)
    models = {model for model in stated_models(table) if model not in (None, "pcm")}
    return bool(
        any(values_in(table, name) != {1} for name in slopes)
        or any(values_in(table, name) != {0} for name in guesses)
        or headed(table, _SLOPED_NUMBERED)
        or (slopes and (models or metric != UNSTATED or table.has("scaling_constant")))
        or (slopes and any(heading_of(name) != "d" for name in headed(table, _UNCLEAR_NUMBERED)))
        or _has_intercepts(table)
    )


def _has_intercepts(table: NamedTable) -> bool:
    return bool(headed(table, "a1") and headed(table, r"d\d*") and not headed(table, _LOCATION))


def stated_models(table: NamedTable) -> list[str | None]:
    """Each row's name in `MODELS`, where a column gives one. An item's type may be any word."""
    models: list[str | None] = [None] * len(table.rows)
    for column in headed(table, MODEL_HEADINGS):
        for row, text in enumerate(table.texts(column, required=False)):
            for model, words in _MODEL_WORDS.items():
                if re.fullmatch(words, plain_heading(text)):
                    models[row] = model
    return models


def slope_columns(table: NamedTable) -> SlopeColumns:
    """The table's columns, unless they are of a model that Ogive has not, or are unclear."""
    _refuse_other_models(table)
    has_intercepts = _has_intercepts(table)
    slopes = headed(table, SLOPE_HEADINGS)
    empty = [name for name in slopes[1:] if values_in(table, name) == {0}]
    if len(slopes) - len(empty) > 1:
        raise table.table.error(
            f"it has more than one slope for an item ({listing(slopes)}), as multidimensional and "
            "nominal items do. Ogive reads neither. If the columns repeat one slope, keep one."
        )
    uppers = headed(table, UPPER_HEADINGS)
    if not has_intercepts and headed(table, _LOCATION):
        uppers += headed(table, "d")
    for name in uppers:
        if (below := np.nan_to_num(table.numbers(name), nan=1) != 1).any():
            items = np.array(table.texts("item"))[below].tolist()
            raise table.table.error(
                f"{listing(items)} has upper asymptotes other than 1 under {name}, as in the 4PL "
                "model, which Ogive has not. Remove those items.",
                items,
            )
    locations = headed(table, "d" if has_intercepts else _LOCATION)
    if table.has("step"):
        locations = []  # a row for each step is Ogive's layout, whose reader checks them
    guess = _only(table, headed(table, GUESS_HEADINGS), "guess")
    found = {
        name: match
        for name in headed(table, _NUMBERED.pattern)
        if (match := _NUMBERED.fullmatch(heading_of(name)))
    }
    _only(table, list({match[1]: name for name, match in found.items()}.values()), "kind of step")
    columns = SlopeColumns(
        slope=slopes[0] if slopes else None,
        guess=guess,
        location=_only(table, locations, "difficulty"),
        numbered=dict(sorted((int(match[2]), name) for name, match in found.items())),
        kind=next((match[1] for match in found.values()), None),
        scores={int(heading_of(name)[2:]): name for name in headed(table, r"ak\d+")},
        has_intercepts=has_intercepts,
        is_from_mirt=has_intercepts or all(headed(table, name) for name in "agu"),
        harmless=[*empty, *uppers],
    )
    _refuse_unclear_values(table, columns)
    return columns


def _only(table: NamedTable, names: list[str], what: str) -> str | None:
    if len(names) > 1:
        raise table.table.error(f"it has more than one {what}: {listing(names)}. Keep one.")
    return names[0] if names else None


def _refuse_other_models(table: NamedTable) -> None:
    known = "|".join(_MODEL_WORDS.values())
    for column in headed(table, MODEL_HEADINGS):
        for row, text in enumerate(table.texts(column, required=False)):
            word = plain_heading(text)
            is_unknown = word and "model" in heading_of(column) and not re.fullmatch(known, word)
            if is_unknown or re.fullmatch(_LACKING_MODELS, word):
                raise table.error(
                    row, f"has the model {text!r}. Ogive reads {listing(_MODEL_WORDS)}."
                )


def _refuse_unclear_values(table: NamedTable, columns: SlopeColumns) -> None:
    if columns.kind == "d" and columns.location and not columns.has_intercepts:
        raise table.table.error(
            f"programs differ on whether {listing(columns.numbered.values())} are added to "
            f"{columns.location} or taken from it. If they are added, rename them tau1, tau2, ... "
            "If they are taken from it, as in PARSCALE, NAEP and TIMSS, also change their signs."
        )
    has_values = columns.location or columns.numbered or table.has("step")
    if not has_values or (columns.kind == "d" and not columns.has_intercepts):
        raise table.table.error(
            f"it has {listing(table.table.names)}, of which none is surely a difficulty. If the "
            "logit is slope * (theta - b), name those columns b, or b1, b2, ... If it is slope * "
            "theta + intercept, name the slope a1 and the intercepts d, or d1, d2, ..., as mirt "
            "does for right/wrong and graded items."
        )
