"""The verb that puts one bank on the scale of another: equate."""

import os
from typing import Unpack

from ogive.api.storage import BankSource, load_scale_bank
from ogive.banks.equating.anchors import common_names
from ogive.banks.equating.grids import Grid, Grids
from ogive.banks.equating.linking import Plan, link_banks, property_values, scored_items
from ogive.banks.equating.screening import Limits
from ogive.banks.kinds import is_loaded_bank
from ogive.core.advice import Fix, option
from ogive.core.errors import InputError, listing, refuse_options
from ogive.core.options.equating import GRID_POINTS, LARGE_DISPLACEMENT, EquateOptions
from ogive.core.options.functions import with_options
from ogive.core.options.values import Names
from ogive.data.naming import select_names
from ogive.io.banks.metric import UNSTATED, Metric
from ogive.io.side_tables.equating_tables import read_quadrature, read_testlets
from ogive.io.tables.decoding import takes_encoding
from ogive.irt.bank import Bank
from ogive.irt.checks.classification import parse_cuts
from ogive.results.equating import Equating


@takes_encoding
@with_options
def equate(new: BankSource, old: BankSource, **options: Unpack[EquateOptions]) -> Equating:
    """Put a bank on the scale of an older one, through the items that both have.

    Args:
        new: A bank that was calibrated without anchors, or anything that `ogive.load_bank` takes.
        old: The bank whose scale is kept.
    """
    new_bank, old_bank = _loaded(new, old, options)
    are_rasch = new_bank.is_rasch and old_bank.is_rasch
    released: list[str] = []
    if options["unanchor"] is not None:
        common = common_names(new_bank, old_bank)
        released = select_names(options["unanchor"], common, "unanchor", "the common items")
    plan = Plan(
        method=options["method"] or ("mean-mean" if are_rasch else "stocking-lord"),
        rule=options["screen"] or "drift",
        limits=_limits(options),
        grids=_grids(new_bank, old_bank, options),
        released=frozenset(released),
        testlets=_testlets(new_bank, old_bank, options),
        cuts=_cuts(old_bank, options),
        new_form=_form(new_bank, options["new_form"], "new"),
        old_form=_form(old_bank, options["old_form"], "old"),
        keeps_old_values=options["anchor_values"] != "new",
    )
    linking = link_banks(new_bank, old_bank, plan)
    return Equating.of(linking, _called(new, "the new bank"), _called(old, "the old bank"))


def _called(source: BankSource, otherwise: str) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else otherwise


def _loaded(new: BankSource, old: BankSource, options: EquateOptions) -> list[Bank]:
    """What is said of tables is for whichever is one. If neither is, loading refuses it."""
    is_table = [
        not (is_loaded_bank(source) or _called(source, "").lower().endswith(".json"))
        for source in (new, old)
    ]
    mean, unit, metric = options["scale_mean"], options["scale_unit"], Metric.of(options)
    return [
        load_scale_bank(
            source, "Equating", mean, unit, metric if applies or not any(is_table) else UNSTATED
        )
        for source, applies in zip((new, old), is_table, strict=True)
    ]


def _limits(options: EquateOptions) -> Limits:
    rule, displacement = options["screen"] or "drift", options["displacement"]
    if rule != "drift":
        refuse_options(str(Fix(screen=rule)), displacement=displacement)
    if rule == "none":
        refuse_options(str(Fix(screen=rule)), robust_z=options["robust_z"])
    return Limits(
        displacement=LARGE_DISPLACEMENT if displacement is None else displacement,
        z=options["robust_z"],
    )


def _grids(new: Bank, old: Bank, options: EquateOptions) -> Grids:
    points, weights = options["grid_points"], options["grid_weights"]
    if options["quadrature"] is None:
        on_new, on_old = (
            Grid.over(bank, points or GRID_POINTS, weights == "uniform") for bank in (new, old)
        )
        persons = Grid.over(new, GRID_POINTS)
    else:
        refuse_options("a given quadrature", grid_points=points, grid_weights=weights)
        on_new, on_old = read_quadrature(options["quadrature"])
        persons = on_new
    return Grids(old=on_old, new=on_new if options["symmetric"] else None, persons=persons)


def _testlets(new: Bank, old: Bank, options: EquateOptions) -> dict[str, str]:
    source, wanted = options["testlets"], options["testlet_property"]
    if source is not None:
        refuse_options("a table of testlets", testlet_property=wanted)
        return read_testlets(source, {*new.names, *old.names})
    found = property_values((new, old), common_names(new, old), wanted or "testlet")
    if wanted and not found:
        known = {name for bank in (new, old) for item in bank.items for name in item.properties}
        raise InputError(
            f"{option('testlet_property')}: no common item has the property {wanted}. The banks "
            f"have {listing(sorted(known))}."
        )
    return found


def _cuts(old: Bank, options: EquateOptions) -> tuple[float, ...]:
    if options["cuts"] is not None:
        return tuple(old.units.logit(parse_cuts(options["cuts"], old.units)).tolist())
    return tuple(old.reporting.cuts) if old.reporting else ()


def _form(bank: Bank, names: Names | None, which: str) -> tuple[str, ...]:
    if names is None:
        form = scored_items(bank)
    else:
        form = tuple(select_names(names, list(bank.names), f"{which}_form", f"the {which} bank"))
    if not form:
        raise InputError(
            f"No item of the {which} bank counts in scores. Name its form with "
            f"{option(f'{which}_form')}."
        )
    return form
