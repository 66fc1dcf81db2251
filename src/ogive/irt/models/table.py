"""The item models, by the names that the option `model` and banks use."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ogive.core.errors import InputError, listing
from ogive.irt.models.categories import Categories
from ogive.irt.models.item_model import ItemModel
from ogive.irt.models.partial_credit import PartialCredit
from ogive.irt.models.sloped import Sloped
from ogive.numerics.arrays import Flags


@dataclass(frozen=True, kw_only=True)
class Model:
    """A choice of model.

    title: its name in a sentence. curves: the class that gives its chances.
    shares_thresholds: items with the same range of codes differ only in their location.
    lacks: the shape parameters of `curves` that its items do not have.
    is_graded: its steps are thresholds between all the lower and all the higher scores.
    for_more_categories: if it is for right/wrong items, the model that other items get.
    """

    title: str
    curves: type[ItemModel]
    shares_thresholds: bool = False
    lacks: tuple[str, ...] = ()
    is_graded: bool = False
    for_more_categories: str | None = None

    def has(self, shape: str) -> bool:
        return shape not in self.lacks and any(
            shape == known.name for known in self.curves.shape_parameters
        )


DEFAULT_MODEL = "pcm"
MODELS = {
    "pcm": Model(title="partial credit model", curves=PartialCredit),
    "rsm": Model(title="rating scale model", curves=PartialCredit, shares_thresholds=True),
    "2pl": Model(
        title="two-parameter logistic model",
        curves=Sloped,
        lacks=("guess",),
        for_more_categories="gpcm",
    ),
    "3pl": Model(title="three-parameter logistic model", curves=Sloped, for_more_categories="gpcm"),
    "gpcm": Model(title="generalised partial credit model", curves=Sloped, lacks=("guess",)),
    "grm": Model(title="graded response model", curves=Sloped, lacks=("guess",), is_graded=True),
}


def shared_curves(names: Sequence[str]) -> type[ItemModel]:
    """The class that gives the chances of items of all these models."""
    classes = {MODELS[name].curves for name in set(names)} or {PartialCredit}
    if classes == {PartialCredit, Sloped}:
        return Sloped
    if len(classes) > 1:
        raise InputError(f"These item models cannot share a test: {listing(sorted(set(names)))}.")
    return classes.pop()


def categories_under(names: Sequence[str], categories: Categories) -> Categories:
    """The categories as items of these models have them."""
    graded = np.array([MODELS[name].is_graded for name in names])
    return shared_curves(names).keyed(replace(categories, graded=graded if graded.any() else None))


def shapes_under(names: Sequence[str], curves: type[ItemModel]) -> Flags:
    """(shape parameters, items): which of those of `curves` each item has."""
    has = {n: [MODELS[n].has(shape.name) for shape in curves.shape_parameters] for n in set(names)}
    return np.array([has[name] for name in names], bool).T


def shape_value(model: str, shapes: Sequence[float], name: str, absent: float) -> float:
    """One of an item's shapes, by its name."""
    names = [shape.name for shape in MODELS[model].curves.shape_parameters]
    return shapes[names.index(name)] if name in names else absent
