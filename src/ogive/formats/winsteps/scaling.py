"""A control file's rating scales, anchors, origin and unit."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ogive.arrays import Flags
from ogive.formats.winsteps import lists
from ogive.formats.winsteps.control import Control
from ogive.rasch.anchors import Anchors, ItemAnchor, Step
from ogive.rasch.bank import WIDEST_LOGIT, Units
from ogive.rasch.settings import Settings

_ROUNDED_LOGITS = 0.1


def by_item(control: Control, groups: list[str]) -> bool:
    return control.letter("SAITEM", "NY") == "Y" or len(set(scales_of(groups))) > 1


def scales_of(groups: list[str]) -> list[str]:
    """An item of group 0 has a scale of its own."""
    return [f"item {n}" if group == "0" else group for n, group in enumerate(groups, 1)]


def _mean(taus: dict[int, Step]) -> float:
    """Over every step, those into unused categories too."""
    return float(
        np.average(
            [tau.value for tau in taus.values()] or [0],
            weights=[code - tau.below for code, tau in taus.items()] or None,
        )
    )


def _anchor(measure: float, taus: dict[int, Step]) -> ItemAnchor:
    if np.isnan(measure):  # printed thresholds add up to 0 only but for their rounding
        return ItemAnchor(
            taus={code: Step(tau.below, tau.value - _mean(taus)) for code, tau in taus.items()}
        )
    return ItemAnchor.of(measure, taus)


def scaled_and_anchored(
    control: Control,
    settings: Settings,
    names: list[str],
    groups: list[str],
    items: Flags,
    persons: Flags,
    scores: NDArray[np.float32],
) -> Settings:
    """scores: of the persons and items that are kept, as they are analysed."""
    unit = control.number("USCALE", 1, -(10**6), 10**6)
    of_anchors = control.number("UASCALE", unit, -(10**6), 10**6)
    if min(abs(unit), abs(of_anchors)) < 1e-6:
        raise control.error("USCALE" if abs(unit) < 1e-6 else "UASCALE", "must not be 0.")
    measures = lists.anchor_values(control, "IAFILE", len(names), of_anchors)
    listed = lists.threshold_values(
        control.rows("SAFILE"), scales_of(groups), by_item(control, groups)
    )
    ends = pd.DataFrame(
        {"low": np.fmin.reduce(scores), "high": np.fmax.reduce(scores)}, np.flatnonzero(items)
    )
    ends = (
        ends.reindex(range(len(items)))
        .groupby(scales_of(groups))
        .agg({"low": "min", "high": "max"})
    )
    taus = {
        scale: lists.as_steps(own, of_anchors, ends["low"][scale]) for scale, own in listed.items()
    }
    of_persons = lists.anchor_values(control, "PAFILE", len(persons), of_anchors)[persons]
    given = np.concatenate([own[~np.isnan(own)] for own in (measures[items], of_persons)])
    # Anchors on a scale such as 50 + logits lie too far from 0 to estimate around.
    centre = float(np.median(given).round()) if len(given) and np.abs(given).max() > 20 else 0
    measures, of_persons = measures - centre, of_persons - centre
    if len(given) and np.abs(given - centre).max() > WIDEST_LOGIT:
        raise control.error(
            "IAFILE" if "IAFILE" in control else "PAFILE",
            f"has measures over {WIDEST_LOGIT} logits apart. Check USCALE= and UASCALE=.",
        )
    spans = (ends["high"] - ends["low"])[scales_of(groups)].to_numpy()
    if (
        bare := items & ~np.isnan(measures) & (spans > 1) & ~np.isin(scales_of(groups), list(taus))
    ).any():
        raise control.error(
            "IAFILE",
            f"anchors item {bare.argmax() + 1}, which has more than two categories. Give its "
            "thresholds with SAFILE=.",
        )
    if uneven := [
        scale
        for scale, own in taus.items()
        if abs(_mean(own)) > _ROUNDED_LOGITS
        and np.isnan(measures[np.array(scales_of(groups)) == scale]).any()
    ]:
        raise control.error(
            "SAFILE", f"has thresholds that do not add up to 0, in group {uneven[0]}."
        )
    anchors = {
        name: _anchor(float(measure), taus.get(scale, {}))
        for name, measure, scale, kept in zip(
            names, measures, scales_of(groups), items, strict=True
        )
        if kept and (scale in taus or not np.isnan(measure))
    }
    person_anchors = {
        row: float(of_persons[row]) for row in np.flatnonzero(~np.isnan(of_persons)).tolist()
    }
    origins = [name for name in control.settings if name in ("UIMEAN", "UPMEAN")]
    if person_anchors or not np.isnan(measures[items]).all():
        origins = []
    return replace(
        settings,
        anchors=Anchors(anchors, f"{control.files.control}: IAFILE= and SAFILE=")
        if anchors
        else None,
        person_anchors=person_anchors or None,
        origin="persons" if origins[-1:] == ["UPMEAN"] else None,
        units=Units(
            control.number(origins[-1], 0, -(10**9), 10**9) if origins else centre * unit, unit
        ),
    )
