"""`ogive.calibrate` with `facets`."""

from collections.abc import Mapping
from typing import Any

from ogive.data.naming import split_patterns
from ogive.data.repairs import as_specs
from ogive.io.reading import Data, Purpose, as_responses, reading_options
from ogive.irt.bank import Units
from ogive.irt.checks.classification import parse_cuts
from ogive.raters.fitting import fit_facets
from ogive.raters.model import FacetModel
from ogive.raters.occasions import ratings_of
from ogive.results.raters import RaterCalibration


def calibrate_raters(data: Data, options: Mapping[str, Any]) -> RaterCalibration:
    units = Units().replaced(options["scale_mean"], options["scale_unit"])
    facets = list(split_patterns(options["facets"], []))
    bias_by = tuple(tuple(spec.split(":")) for spec in as_specs(options["bias"]))
    purpose = Purpose(fields=[*facets, options["time"], *(n for by in bias_by for n in by)])
    occasions = as_responses(data, reading_options(options) | {"repeats": "all"}, purpose)
    model = FacetModel(method=options["method"] or "mml")
    return RaterCalibration(
        fit=fit_facets(ratings_of(occasions, facets), model),
        units=units,
        estimator=options["estimator"] or "wle",
        cuts=() if options["cuts"] is None else tuple(parse_cuts(options["cuts"], units)),
        seed=options["seed"],
        bias_by=bias_by,
        time=options["time"],
    )
