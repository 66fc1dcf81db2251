"""The sampling design that a file's columns and the options call for."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ogive.core.advice import Fix, option
from ogive.core.errors import counted, listing, refuse_options
from ogive.core.names import short_listing
from ogive.core.options.surveys import DesignOptions
from ogive.data.choosing.roles import counting_option
from ogive.data.naming import select_name, select_names, spelled_names, split_patterns
from ogive.data.survey_design import ShownDesign
from ogive.data.table import Table
from ogive.io.surveys.columns import levels_in, numbers_in
from ogive.numerics.arrays import Flags, Floats, Ints
from ogive.studies.surveys.replicates import Clusters, Design, ReplicateWeights, Zones
from ogive.studies.surveys.schemes import SCHEMES, Scheme

_NONE = "none"
_USUAL_FAY = 0.5
_MAY_BE_CLUSTER = re.compile(r"(?i)(id_?)?(school|class(room)?|cluster)_?(id)?")


class ReadDesign(NamedTuple):
    """A design, with the words for what was recognised."""

    design: Design
    words: str
    notes: Sequence[str] = ()
    from_first_value: bool = False


def _require(table: Table, name: str, is_valid: Flags, needs: str) -> None:
    if len(faulty := np.flatnonzero(~is_valid)):
        raise table.error(
            f"{name} needs {needs}, which {table.place(int(faulty[0]))} lacks "
            f"({counted(len(faulty), 'such row')})."
        )


def _weights_in(table: Table, name: str) -> Floats:
    weights = numbers_in(table, name)
    _require(table, name, weights >= 0, "a weight of 0 or more")
    return weights


def read_weights(table: Table, given: str | None, asked_for: Sequence[str]) -> tuple[Floats, str]:
    """The sampling weights, and their column's name. asked_for: the columns with another use."""
    if given is None and (given := ShownDesign.of(table.names).weight) is None:
        for name in table.names:
            if counting_option(name.removesuffix(" (field)")) and name not in asked_for:
                fixes = [Fix(weights=name), Fix(weights=_NONE)]
                raise table.error(
                    f"{name} may say how much each row counts. Pass {fixes[0]} if it is a sampling "
                    f"weight, or {fixes[1]} if every row counts alike.",
                    fixes=fixes,
                )
        if evidence := ShownDesign.of(table.names).evidence:
            raise table.error(
                f"it has a design ({evidence}), but no weight that is known by name. Name its "
                f"column with {option('weights')}, or pass {Fix(weights=_NONE)}.",
                fixes=[Fix(weights=_NONE)],
            )
    if given is None or given.casefold() == _NONE:
        return np.ones(len(table.frame)), _NONE
    name = select_name(given, table.names, "weights", table.source)
    if not (weights := _weights_in(table, name)).any():
        raise table.error(f"{name} is 0 for everyone.")
    return weights, name


def _units(table: Table, name: str, samples: Ints) -> Ints:
    """The zones or clusters, numbered from 0. Each country numbers its own."""
    _, numbers, labels = levels_in(table, name)
    _require(table, name, numbers >= 0, "a value")
    return pd.factorize(samples * len(labels) + numbers)[0]


def _clusters(weights: Floats, clusters: Ints, samples: Ints) -> Clusters:
    sample_of = np.zeros(clusters.max() + 1, np.intp)
    sample_of[clusters] = samples
    return Clusters(weights, clusters, np.bincount(sample_of)[sample_of])


def _by_cluster(table: Table, weights: Floats, samples: Ints, name: str) -> ReadDesign:
    clusters = _units(table, name, samples)
    words = f"{counted(clusters.max() + 1, 'cluster')} in {name}, by linearisation"
    return ReadDesign(_clusters(weights, clusters, samples), words)


def _by_zones(
    table: Table, weights: Floats, samples: Ints, columns: Sequence[str], scheme: Scheme
) -> ReadDesign:
    zone, half = sorted(columns, key=lambda name: -table.columns[name].nunique())
    zones, halves = _units(table, zone, samples), numbers_in(table, half)
    _require(table, half, np.isin(halves, (0, 1)), "0 or 1")
    if np.ptp(halves) == 0:
        raise table.error(f"{half} is the same for everyone, but each zone needs both its halves.")
    return ReadDesign(
        Zones(weights, zones, 2 * halves - 1, scheme.both_halves),
        f"{scheme.title}: {counted(zones.max() + 1, 'zone')} in {zone}, halved by {half}",
        from_first_value=scheme.from_first_value,
    )


def _by_weights(
    table: Table,
    weights: Floats,
    samples: Ints,
    columns: Sequence[str],
    scheme: Scheme | None,
    fay: float,
) -> ReadDesign:
    shown, base = ShownDesign.of(table.names), weights
    if shown.weight and set(columns) <= set(shown.replicates):
        base = _weights_in(table, shown.weight)  # the user's may be a multiple, as senate weights
    excess = np.empty((len(columns), len(weights)))
    for row, name in zip(excess, columns, strict=True):
        row[:] = _weights_in(table, name) / np.where(base > 0, base, np.inf) - 1
    # Under the right scheme, these sums times its factor are about 1.
    spread = float(np.median(np.einsum("rp,rp->p", excess, excess)[base > 0]))
    fitting = [name for name, s in SCHEMES.items() if s.suits(len(columns), fay, spread)]
    if scheme is None or not scheme.suits(len(columns), fay, spread):
        spelled = spelled_names(columns, table.names)
        fixes = [Fix(replicates=f"{name},{spelled}") for name in fitting]
        advice = f"Pass {' or '.join(map(str, fixes))}, as the survey's guide says."
        if not fixes:
            advice = f"Check {option('weights')}, and for Fay's method {option('fay')}."
        cause = f"do not vary as in {scheme.title}" if scheme else "need their scheme"
        raise table.error(
            f"the replicate weights {short_listing(columns)} {cause}. {advice}", fixes=fixes
        )
    excess *= weights
    factor = scheme.factor(len(columns), fay)
    return ReadDesign(
        ReplicateWeights(weights, excess.T.copy(), factor, samples),
        f"{scheme.title}: {len(columns)} replicate weights in {columns[0]}..{columns[-1]}, with "
        f"the factor {factor:.4g}",
        from_first_value=scheme.from_first_value,
    )


def _as_simple_sample(
    table: Table, weights: Floats, samples: Ints, *, is_asked: bool
) -> ReadDesign:
    if not is_asked and (name := next(filter(_MAY_BE_CLUSTER.fullmatch, table.names), None)):
        fixes = [Fix(cluster=name), Fix(replicates=_NONE)]
        if 1 < table.columns[name].nunique() < len(weights):
            raise table.error(
                f"the persons may have been sampled by {name}, which makes errors larger. Pass "
                f"{fixes[0]} if so, or {fixes[1]} if they were drawn one by one.",
                fixes=fixes,
            )
    notes = []
    if evidence := ShownDesign.of(table.names).evidence:
        notes.append(f"These errors ignore the design in {evidence}, and are probably too small.")
    design = _clusters(weights, np.arange(len(weights)), samples)
    return ReadDesign(design, "persons drawn one by one, with no clusters", notes)


def read_design(table: Table, weights: Floats, options: DesignOptions) -> ReadDesign:
    """The design that the options name, or else the one that the headings show."""
    shown = ShownDesign.of(table.names)
    samples: Ints = np.zeros(len(weights), np.intp)
    if shown.country:
        samples = levels_in(table, shown.country).numbers + 1
    found = _read(table, weights, samples, options)
    if (countries := len(np.unique(samples))) > 1:
        apart = f"; each of the {countries} values of {shown.country} is a sample of its own"
        return found._replace(words=found.words + apart)
    return found


def _read(table: Table, weights: Floats, samples: Ints, options: DesignOptions) -> ReadDesign:
    shown, fay = ShownDesign.of(table.names), options["fay"]
    if options["cluster"] is not None:
        refuse_options("clusters", replicates=options["replicates"], fay=fay)
        name = select_name(options["cluster"], table.names, "cluster", table.source)
        return _by_cluster(table, weights, samples, name)
    words = split_patterns(options["replicates"] or (), table.names)
    is_simple = [word.casefold() for word in words] == [_NONE]
    if is_simple or not (words or shown.zone or shown.half or shown.replicates):
        refuse_options("a design without replicates", fay=fay)
        if shown.cluster and not is_simple:
            return _by_cluster(table, weights, samples, shown.cluster)
        return _as_simple_sample(table, weights, samples, is_asked=is_simple)

    named = words.pop(0).casefold() if words and words[0].casefold() in SCHEMES else None
    columns = select_names(words, table.names, "replicates", table.source)
    pair = [name for name in (shown.zone, shown.half) if name]
    if not columns:
        takes_zones = named is None or SCHEMES[named].takes_zones
        columns = pair if len(pair) == 2 and takes_zones else list(shown.replicates)
    if len(columns) < 2:
        raise table.error(
            f"{option('replicates')} needs a scheme ({', '.join(SCHEMES)}), and then its columns "
            "of weights, or for a jackknife those of the zone and the half, as in "
            f"{Fix(replicates='jackknife,zone,half')}. Found: {listing(columns or pair)}."
        )
    is_pisa = shown.is_pisa and set(columns) <= set(shown.replicates)
    scheme = SCHEMES.get(named or ("fay" if is_pisa else ""))
    if scheme is not SCHEMES["fay"]:
        refuse_options("any scheme but Fay's", fay=fay)
    if len(columns) > 2 or (scheme and not scheme.takes_zones):
        return _by_weights(
            table, weights, samples, columns, scheme, _USUAL_FAY if fay is None else fay
        )
    if scheme or str(shown.zone).casefold() == "jkzones":  # ICCS and ICILS use one half
        return _by_zones(table, weights, samples, columns, scheme or SCHEMES["jackknife"])
    note = (
        "TIMSS and PIRLS use both halves of each zone from 2015. For the published errors of "
        f"earlier cycles, pass {Fix(replicates='jackknife-2011')}."
    )
    found = _by_zones(table, weights, samples, columns, SCHEMES["jackknife-both"])
    return found._replace(notes=[note])
