"""The job of a command file whose `score` commands lay out several dimensions."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ogive.core.errors import listing
from ogive.dimensions.membership import MOST_DIMENSIONS
from ogive.io.conquest.anchors import IMPORTS
from ogive.io.conquest.commands import Command, named
from ogive.io.conquest.job import last_named, make_job
from ogive.io.conquest.model import Job
from ogive.io.conquest.responses import Cases
from ogive.io.conquest.scoring import chosen_items, scored_dimension
from ogive.numerics.arrays import Ints


def count_dimensions(commands: Sequence[Command]) -> int:
    """A `score` command has a list of codes, and then one for each dimension."""
    lists = (len(re.findall(r"\([^()]*\)", each.arguments)) for each in named(commands, "score"))
    return max(lists, default=2) - 1


def _dimension_of_items(commands: Sequence[Command], cases: Cases) -> Ints:
    scores, count = named(commands, "score"), count_dimensions(commands)
    if count > MOST_DIMENSIONS:
        raise scores[-1].error(f"it has {count} dimensions. Ogive takes up to {MOST_DIMENSIONS}.")
    found = np.full(cases.items_read, -1)
    for command in scores:
        items, number = chosen_items(command, cases.facet, len(found)), scored_dimension(command)
        if len(twice := items[~np.isin(found[items], (-1, number))]):
            raise command.error(
                f"item {twice[0] + 1} is on dimension {found[twice[0]] + 1} already. That would be "
                "a within-item model, which Ogive does not fit. Score each item on one dimension."
            )
        found[items] = number
    numbers = np.array(cases.item_numbers)
    dimension: Ints = found[numbers - 1]
    if (dimension < 0).any():
        raise scores[-1].error(
            f"with several dimensions, every item needs a score command, and none names item "
            f"{listing(map(str, numbers[dimension < 0]))}."
        )
    if len(empty := np.setdiff1d(np.arange(count), dimension)):
        raise scores[-1].error(f"no item is on dimension {empty[0] + 1}. Take out its lists.")
    return dimension


def make_dimension_job(
    commands: Sequence[Command], estimate: Command, cases: Cases, constraint: str
) -> tuple[Job, dict[str, list[str]]]:
    """The job of an `estimate`, and each dimension's items. commands: those before it."""
    dimension = _dimension_of_items(commands, cases)
    for command in named(commands, "import"):
        # Under the other constraints, the parameters are numbered dimension by dimension.
        if command.word(command.arguments, IMPORTS) != "anchor_parameters" or constraint != "none":
            raise command.unsupported("anchoring dimensions, but by items under constraints=none,")
    job = make_job(commands, estimate, cases, constraint)
    if job.model.group:
        model = last_named(commands, "model", estimate)
        raise model.unsupported(f"a term for {job.model.group} with several dimensions")
    if constraint == "cases" and job.regressors:
        raise estimate.unsupported("constraints=cases with dimensions and a regression")
    members: dict[str, list[str]] = {f"Dimension_{n + 1}": [] for n in range(dimension.max() + 1)}
    for item, number in zip(job.data.items, dimension.tolist(), strict=True):
        members[f"Dimension_{number + 1}"].append(item)
    if constraint == "none":
        assert job.settings.anchors is not None
        held = {name for name, one in job.settings.anchors.items.items() if one.fixes_location}
        if loose := [name for name, items in members.items() if held.isdisjoint(items)]:
            raise estimate.error(
                f"with constraints=none, nothing sets the origin of {listing(loose)}. Anchor some "
                "items of each dimension."
            )
    origin = "persons" if constraint == "cases" else None
    settings = replace(job.settings, population_mean=None, origin=origin)
    return replace(job, settings=settings, nodes=None), members
