"""The values that a command file imports."""

from collections.abc import Iterator, Sequence

import numpy as np

from ogive.arrays import Floats
from ogive.formats.conquest.commands import Command
from ogive.formats.conquest.model import Job
from ogive.formats.conquest.reading import number_rows, taus_from_free
from ogive.rasch.anchors import ItemAnchor
from ogive.rasch.bank import WIDEST_LOGIT

IMPORTS = (
    "anchor_parameters",
    "anchor_reg_coefficients",
    "anchor_covariance",
    "init_parameters",
    "init_reg_coefficients",
    "init_covariance",
)


def _imported(
    commands: Sequence[Command], kind: str, width: int
) -> Iterator[tuple[Command, list[float]]]:
    for command in commands:
        if command.name == "import" and command.word(command.arguments, IMPORTS) == kind:
            source, lines = command.files.lines(command.input, command.line)
            yield from ((command, row) for row, _ in number_rows(source, lines, width))


def item_anchors(commands: Sequence[Command], job: Job, names: list[str]) -> dict[str, ItemAnchor]:
    """Only free parameters are numbered: the items, and then the steps item by item."""
    scores, count, steps = job.cases.scores, len(names), job.model.steps
    lowest, highest = (np.nan_to_num(own.reduce(scores)).astype(int) for own in (np.fmin, np.fmax))
    if steps != "item*step":
        lowest[:], highest[:] = np.nanmin(scores), np.nanmax(scores)
    n_free = (highest - lowest - 1).clip(0) * bool(steps)
    n_items = count - (job.constraint == "items")
    values = np.full(n_items + (n_free[0] if steps == "step" else n_free.sum()), np.nan)
    for command, (number, value) in _imported(commands, "anchor_parameters", 2):
        if job.model.group:
            raise command.unsupported("anchoring a model with a group term")
        if number % 1 or not 1 <= number <= len(values) or abs(value) > WIDEST_LOGIT:
            raise command.error(
                f"it gives parameter {number:g} as {value:g}, but this model has parameters 1 to "
                f"{len(values):,}, in logits."
            )
        values[int(number) - 1] = value
    measures: Floats = values[:n_items]
    if job.constraint == "items":
        if 0 < np.isnan(measures).sum() < len(measures):
            raise command.unsupported(
                "anchoring some items while all must add up to 0 (set constraints=none)"
            )
        measures = np.append(measures, -measures.sum() if count > 1 else np.nan)
    starts, anchors = n_items + (n_free.cumsum() - n_free) * (steps == "item*step"), {}
    for i, name in enumerate(names):
        free = (
            values[starts[i] :][: n_free[i]]
            if steps
            else np.zeros(max(highest[i] - lowest[i] - 1, 0))
        )
        if np.isnan(free).any() and not np.isnan(free).all():
            raise command.unsupported(f"anchoring only some steps of item {i + 1}")
        taus = (
            taus_from_free(free.tolist(), int(lowest[i]))
            if len(free) and not np.isnan(free).any()
            else {}
        )
        if taus or not np.isnan(measures[i]):
            anchors[name] = ItemAnchor.of(
                None if np.isnan(measures[i]) else float(measures[i]), taus
            )
    return anchors


def population(commands: Sequence[Command], job: Job) -> tuple[float | None, float | None]:
    """The anchored mean and variance."""
    found: list[float | None] = []
    for kind, place, least in (
        ("anchor_reg_coefficients", [1, 0], -WIDEST_LOGIT),
        ("anchor_covariance", [1, 1], 0.001),
    ):
        found.append(None)
        for command, (*given, value) in _imported(commands, kind, 3):
            if given != place or job.settings.regress or not least <= value <= WIDEST_LOGIT:
                raise command.unsupported(
                    "anchoring anything but one dimension's mean and variance, with no regression,"
                )
            found[-1] = value
    return found[0], found[1]
