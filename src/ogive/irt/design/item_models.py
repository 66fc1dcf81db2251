"""Which model each item of a calibration follows."""

from collections.abc import Mapping

from ogive.core.advice import Fix, option
from ogive.core.errors import InputError, listing
from ogive.data.naming import match_names
from ogive.data.repairs import Repairs
from ogive.data.responses import Responses
from ogive.irt.design.anchors import ItemAnchor
from ogive.irt.design.settings import Settings
from ogive.irt.models.categories import Categories
from ogive.irt.models.table import DEFAULT_MODEL, MODELS


def models_of_items(
    data: Responses, settings: Settings, categories: Categories, anchors: Mapping[int, ItemAnchor]
) -> tuple[tuple[str, ...], list[str]]:
    """Each item's name in `MODELS`, and notes. An anchored item keeps its anchor's model."""
    model = MODELS[settings.model]
    if model.curves.is_rasch and not settings.item_models:
        _refuse_sloped_anchors(data, anchors)
        return (settings.model,) * len(data.items), []
    named = _named(data, settings.item_models or {}, settings.repairs)
    names, widened = [], []
    for i, item in enumerate(data.items):
        name = named.get(item, settings.model)
        if i in anchors:
            if item in named and named[item] != anchors[i].model:
                raise InputError(
                    f"{option('item_models')} gives {item} the model {named[item]}, but its anchor "
                    f"is of {anchors[i].model}. Leave it out there, or release it with "
                    f"{option('unanchor')}.",
                    items=[item],
                )
            name = anchors[i].model
            if MODELS[name].for_more_categories and categories.top[i] > 1:
                raise InputError(
                    f"The anchor of {item} is for two categories, but its responses have more. "
                    f"Code them as the anchor's were, or release it with {option('unanchor')}.",
                    items=[item],
                )
        elif (wider := MODELS[name].for_more_categories) and categories.top[i] > 1:
            if item in named:
                raise InputError(
                    f"{option('item_models')} gives {item} the model {name}, which is for two "
                    "categories, but it has more. Give it gpcm or grm.",
                    items=[item],
                )
            name = wider
            widened.append(item)
        names.append(name)
    notes = []
    if widened and model.for_more_categories:
        notes.append(
            f"With more than two categories, {listing(widened)} took the "
            f"{MODELS[model.for_more_categories].title}. {option('item_models')} can name another."
        )
    return tuple(names), notes


def _named(data: Responses, given: Mapping[str, str], repairs: Repairs) -> dict[str, str]:
    """The models that were asked for, by the items' names. A split item's versions keep its own."""
    summed = [member for members in repairs.testlets.values() for member in members]
    known = [*data.items, *repairs.splits, *repairs.dropped, *summed]
    found = match_names(given, known)
    if unknown := [item for item in given if item not in found]:
        raise data.error(
            f"{option('item_models')} names {listing(unknown)}, but the items are "
            f"{listing(data.items)}."
        )
    models = {found[item]: model for item, model in given.items()}
    return {
        item: model
        for item in data.items
        if (model := models.get(item) or models.get(repairs.unsplit(item)))
    }


def _refuse_sloped_anchors(data: Responses, anchors: Mapping[int, ItemAnchor]) -> None:
    sloped = {i: anchor.model for i, anchor in anchors.items() if anchor.model != DEFAULT_MODEL}
    if sloped:
        models = list(sloped.values())
        fix = Fix(model=max(dict.fromkeys(models), key=models.count))
        raise InputError(
            f"The anchors of {listing(data.items[i] for i in sloped)} have slopes, which a Rasch "
            f"model has not. Pass {fix}.",
            fixes=[fix],
        )
