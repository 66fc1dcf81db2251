"""`ogive.calibrate` with `facets`, and `ogive.score` on a bank of raters."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ogive.api.storage import BankSource, is_bank, load_bank
from ogive.banks.kinds import kind_of
from ogive.core.advice import Fix, option
from ogive.core.errors import InputError, listing, refuse_options, require_choice
from ogive.core.options.calibration import CalibrateOptions, RaterOptions
from ogive.core.options.declaring import declarations, defaults, given
from ogive.core.options.reading import ColumnOptions, FileOptions, KeyOptions
from ogive.core.options.shared import StreamOptions, UnitOptions
from ogive.core.options.values import Specs
from ogive.core.progress import announce
from ogive.core.results import PersonResult
from ogive.data.naming import match_names, split_patterns
from ogive.data.repairs import as_specs
from ogive.data.responses import Responses
from ogive.io.reading import Data, Purpose, as_responses, reading_options
from ogive.io.side_tables.facet_anchors import read_facet_anchors
from ogive.io.side_tables.person_anchors import read_person_anchors
from ogive.irt.bank import Units
from ogive.irt.checks.classification import parse_cuts
from ogive.irt.design.settings import stopping_for
from ogive.raters.anchors import anchors_of_bank, with_anchors, with_thresholds_of
from ogive.raters.bank import RaterBank
from ogive.raters.connectivity import require_connected
from ogive.raters.fitting import METHODS, fit_facets
from ogive.raters.model import FacetModel
from ogive.raters.occasions import (
    criterion_column,
    once_each,
    ratings_of,
    with_note_on_slips,
    with_note_on_unused,
)
from ogive.raters.ratings import Ratings
from ogive.raters.scoring import as_in_bank
from ogive.results.raters import RaterCalibration

type _Options = Mapping[str, Any]

# The options of `calibrate` that take effect, with those of the groups below.
_USED = {
    *("model", "method", "estimator", "max_iterations", "tolerance", "origin", "cuts", "seed"),
    *("anchors", "unanchor", "person_anchors", "assignment"),
}
_USED_GROUPS = (RaterOptions, UnitOptions, ColumnOptions, FileOptions)


def calibrate_raters(data: Data, options: _Options) -> RaterCalibration:
    """Fit the many-facet model. options: all those of `ogive.calibrate`."""
    _refuse_unused(options)
    bank = _anchor_bank(options)
    units = bank.units if bank else Units().replaced(options["scale_mean"], options["scale_unit"])
    cuts = () if options["cuts"] is None else tuple(parse_cuts(options["cuts"], units).tolist())
    terms = _terms(options["bias"])
    ratings = _read(data, bank, [name for term in terms for name in term], options)
    time = options["time"] and _field(ratings, options["time"], "time")
    bias_by = tuple(dict.fromkeys(_bias_term(ratings, term) for term in terms))
    ratings = with_note_on_slips(once_each(ratings, options["repeats"], time))
    ratings = with_note_on_unused(ratings, [time, *(name for term in bias_by for name in term)])
    model, notes = _anchored(_model(ratings, bank, options), ratings, bank, units, options)
    notes = [*notes, *require_connected(ratings, model, options["assignment"])]
    announce("Estimating")
    usual = bank.estimator if bank else "wle" if model.method == "mml" else "mle"
    result = RaterCalibration(
        fit=fit_facets(replace(ratings, notes=(*ratings.notes, *notes)), model),
        units=units,
        estimator=options["estimator"] or usual,
        cuts=cuts,
        seed=options["seed"],
        bias_by=bias_by,
        time=time,
        parent=bank,
    )
    if time or bias_by:  # a date or a bias term that cannot be used stops the run now
        _ = result.checks.times, result.checks.bias_terms
    return result


def score_ratings(data: Data, bank: Any, options: _Options) -> PersonResult:
    """Measure persons on a bank of raters. options: all those of `ogive.score`."""
    kind = kind_of(bank)
    refuse_options(kind.called, **given(options, StreamOptions), **given(options, KeyOptions))
    purpose = Purpose(facets=bank.columns, known_items=list(bank.items), coding=bank.rules.coding)
    rules = {name: options[name] for name in ("estimator", "unknown", "repeats")}
    return kind.score(_occasions(data, options, purpose), bank, **rules)


def _refuse_unused(options: _Options) -> None:
    used = _USED.union(*map(declarations, _USED_GROUPS))
    usual = defaults(CalibrateOptions)
    what = f"a calibration with {option('facets')}"
    if options["dif"] is not None:
        raise InputError(
            f"{option('dif')} does not apply to {what}. Name the column in a bias term, as in "
            f"{Fix(bias='item:gender')}."
        )
    # Switching off what is off already asks for nothing.
    asked = {n: v for n, v in options.items() if v is not False and v is not usual.get(n)}
    refuse_options(what, **{name: value for name, value in asked.items() if name not in used})
    for name, choices in (("method", METHODS), ("model", ("rsm", "pcm"))):
        try:
            require_choice(name, options[name], choices)
        except InputError as error:
            raise InputError(f"With {option('facets')}, {error}") from None
    if options["anchors"] is None:
        refuse_options(f"a calibration without {option('anchors')}", unanchor=options["unanchor"])
    if options["anchors"] is not None or options["person_anchors"] is not None:
        refuse_options("a calibration with anchors, which set it", origin=options["origin"])


def _anchor_bank(options: _Options) -> RaterBank | None:
    source: BankSource | None = options["anchors"]
    if source is None or not is_bank(source):
        return None
    bank: object = load_bank(source, **given(options, UnitOptions))
    if not isinstance(bank, RaterBank):
        raise InputError(
            f"With {option('facets')}, {option('anchors')} needs a bank of raters or a table of "
            f"facet, element, measure. This is {kind_of(bank).called}."
        )
    if bank.interactions or options["interactions"] is not None:
        raise InputError(
            f"A bank cannot be the anchors of a model with {option('interactions')}. Give its "
            f"facets.csv as {option('anchors')}, which holds the measures alone."
        )
    return bank


def _occasions(data: Data, options: _Options, purpose: Purpose) -> Responses:
    """Repeats are left for later: here they are ratings given twice, and not a person's rows."""
    return as_responses(data, reading_options({**options, "repeats": None}), purpose)


def _read(data: Data, bank: RaterBank | None, fields: Sequence[str], options: _Options) -> Ratings:
    if not (facets := split_patterns(options["facets"], [])):
        raise InputError(f"{option('facets')} needs the name of a column, such as rater.")
    coding = replace(bank.rules.coding, missing=()) if bank else None
    purpose = Purpose(facets=facets, fields=[*fields, options["time"]], coding=coding)
    occasions = _occasions(data, options, purpose)
    if bank is None:
        return ratings_of(occasions, facets)
    occasions = occasions.as_in_bank(list(bank.items), bank.rules.reversed)
    ratings = as_in_bank(ratings_of(occasions, facets), bank)
    if {facet.name for facet in ratings.facets} != bank.facets.keys():
        fix = Fix(facets=",".join(bank.columns))
        raise InputError(f"The bank has other facets than these. Pass {fix}.", fixes=[fix])
    return ratings


def _terms(specs: Specs | None) -> list[list[str]]:
    """The names in each term of "rater:item,rater:day", or of a list of such."""
    terms = (term for spec in as_specs(specs) for term in spec.split(","))
    return [[name.strip() for name in term.split(":")] for term in terms]


def _find_facet(ratings: Ratings, name: str) -> str | None:
    """The criteria also answer to "criterion", and to the column that named them."""
    names = [facet.name for facet in (ratings.persons, *ratings.facets)]
    assert ratings.occasions is not None
    aliases = {
        "criterion": ratings.criterion,
        criterion_column(ratings.occasions).casefold() or "criterion": ratings.criterion,
        str(ratings.occasions.id_field).casefold(): ratings.persons.name,
    }
    return match_names([name], names).get(name) or aliases.get(name.casefold())


def _facet(ratings: Ratings, name: str, option_name: str) -> str:
    if (found := _find_facet(ratings, name)) is None or found == ratings.persons.name:
        raise ratings.error(
            f"{option(option_name)} names {name!r}, but the facets are "
            f"{listing(facet.name for facet in ratings.facets)}."
        )
    return found


def _field(ratings: Ratings, name: str, option_name: str) -> str:
    assert ratings.occasions is not None
    return ratings.occasions.field_name(name, option_name)


def _bias_term(ratings: Ratings, names: Sequence[str]) -> tuple[str, ...]:
    term = tuple(_find_facet(ratings, name) or _field(ratings, name, "bias") for name in names)
    if len(set(term)) < max(len(term), 2):
        raise InputError(
            f"{option('bias')} takes two or more different names, as in "
            f"{Fix(bias=f'{ratings.rater}:{ratings.criterion}')}, not {':'.join(names)!r}."
        )
    return term


def _model(ratings: Ratings, bank: RaterBank | None, options: _Options) -> FacetModel:
    named = split_patterns(options["thresholds"] or (), [])
    own_scale = {_facet(ratings, name, "thresholds") for name in named}
    if options["model"] == "pcm":
        own_scale.add(str(ratings.criterion))
    elif options["model"] == "rsm" and ratings.criterion in own_scale:
        raise InputError(
            f"{Fix(model='rsm')} shares thresholds among the criteria, and "
            f"{option('thresholds')} gives each its own. Leave one of them out."
        )
    thresholds = tuple(facet.name for facet in ratings.facets if facet.name in own_scale)
    if bank and (named or options["model"]) and own_scale != set(bank.thresholds):
        raise InputError(
            f"The bank's rating scales are divided otherwise. Leave out {option('model')} and "
            f"{option('thresholds')}."
        )
    pairs: dict[frozenset[str], tuple[str, str]] = {}
    for term in _terms(options["interactions"]):
        pair = [_facet(ratings, name, "interactions") for name in term]
        if not len(pair) == len(set(pair)) == 2:
            raise InputError(
                f"{option('interactions')} takes two facets, as in "
                f"{Fix(interactions=f'{ratings.rater}:{ratings.criterion}')}."
            )
        pairs.setdefault(frozenset(pair), (pair[0], pair[1]))
    return FacetModel(
        method=options["method"] or "mml",
        thresholds=bank.thresholds if bank else thresholds,
        interactions=tuple(pairs.values()),
        floating=ratings.criterion if options["origin"] == "persons" else None,
        stopping=stopping_for(options["method"], options["max_iterations"], options["tolerance"]),
    )


def _anchored(
    model: FacetModel, ratings: Ratings, bank: RaterBank | None, units: Units, options: _Options
) -> tuple[FacetModel, list[str]]:
    notes = []
    if options["person_anchors"] is not None:
        if model.method != "jmle":
            fix = Fix(method="jmle")
            raise InputError(f"{option('person_anchors')} needs {fix}.", fixes=[fix])
        held = read_person_anchors(options["person_anchors"], units)
        if absent := sorted(held.keys() - set(ratings.persons.elements)):
            notes.append(f"Among the person anchors, but not in the data: {listing(absent)}.")
        if len(absent) == len(held):
            raise ratings.error(f"nobody of {option('person_anchors')} is in the data.")
        # The persons now set the origin, so one facet must be free to follow them.
        model = replace(model, anchors={ratings.persons.name: held}, floating=ratings.rater)
    if options["anchors"] is None:
        return model, notes
    if bank:
        anchors, model = anchors_of_bank(bank), with_thresholds_of(bank, model, ratings)
    else:
        anchors = [
            anchor._replace(facet=_find_facet(ratings, anchor.facet) or anchor.facet)
            for anchor in read_facet_anchors(options["anchors"], units)
        ]
    model, on_absent = with_anchors(model, ratings, anchors, options["unanchor"])
    return model, notes + on_absent
