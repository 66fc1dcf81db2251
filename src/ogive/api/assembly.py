"""`ogive.assemble`."""

import os
from collections import Counter
from typing import Unpack

from ogive.api.storage import BankSource, load_scale_bank
from ogive.assembly.specification import specify
from ogive.assembly.targets import target_cuts
from ogive.core.advice import option
from ogive.core.errors import InputError, listing, refuse_options
from ogive.core.options.assembly import (
    INFORMATION_TOLERANCE,
    SCORE_TOLERANCE,
    AssembleOptions,
    ParallelOptions,
)
from ogive.core.options.declaring import given
from ogive.core.options.functions import with_options
from ogive.core.options.values import Names
from ogive.data.naming import select_names
from ogive.io.banks.metric import Metric
from ogive.io.side_tables.adaptive_tables import read_constraints
from ogive.io.tables.decoding import takes_encoding
from ogive.irt.bank import Bank
from ogive.results.assembly import Assembly


@takes_encoding
@with_options
def assemble(bank: BankSource, **options: Unpack[AssembleOptions]) -> Assembly:
    """The most precise form, or parallel forms, that a bank and a blueprint allow.

    Args:
        bank: A bank of items on a scale, or anything that `ogive.load_bank` takes.
    """
    source = os.fspath(bank) if isinstance(bank, str | os.PathLike) else "the bank"
    known = load_scale_bank(
        bank, "Assembly", options["scale_mean"], options["scale_unit"], Metric.of(options)
    )
    length, usable = options["length"], int(known.for_everyone.sum())
    if length is None:
        raise InputError(f"Say how many items a form has, with {option('length')}.")
    if length > usable:
        raise InputError(
            f"{option('length')} is {length:,}, but only {usable:,} of the bank's items may go on "
            "a new test."
        )
    if options["forms"] == 1:
        refuse_options("a single form", **given(options, ParallelOptions))
    wanted = specify(
        known,
        length,
        required=read_constraints(known, options["blueprint"], options["content"]),
        cuts=target_cuts(options["target"], known),
        n_forms=options["forms"],
        anchors=_anchors(options["anchors"], known, length, source),
        overlap=options["overlap"] or 0,
        score_tolerance=options["score_tolerance"] or SCORE_TOLERANCE,
        information_tolerance=options["information_tolerance"] or INFORMATION_TOLERANCE,
    )
    notes = [f"Not used: {listing(unused)}."] if (unused := _unused(known)) else []
    if known.population is None and (wanted.n_forms > 1 or not len(wanted.cuts)):
        notes.append("The bank has no population, so one with mean 0 and SD 1 logit stands in.")
    return Assembly.run(wanted, source, notes)


def _unusable(bank: Bank) -> dict[str, str]:
    """Why each item that may go on no new test may not."""
    return {
        item.name: "extreme or split by group" if item.status == "active" else item.status
        for item, usable in zip(bank.items, bank.for_everyone, strict=True)
        if not usable
    }


def _unused(bank: Bank) -> list[str]:
    return [f"{count:,} {why}" for why, count in Counter(_unusable(bank).values()).items()]


def _anchors(patterns: Names | None, bank: Bank, length: int, source: str) -> list[str]:
    if patterns is None:
        return []
    anchors, unusable = select_names(patterns, bank.names, "anchors", source), _unusable(bank)
    if barred := [name for name in anchors if name in unusable]:
        raise InputError(
            f"{option('anchors')} names {listing(f'{name} ({unusable[name]})' for name in barred)}"
            ", which may go on no new test. Choose others.",
            items=barred,
        )
    if len(anchors) > length:
        raise InputError(
            f"{option('anchors')} names {len(anchors):,} items, but {option('length')}, which "
            f"counts them too, is {length:,}."
        )
    return anchors
