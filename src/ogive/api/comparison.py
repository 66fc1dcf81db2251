"""`ogive.compare`."""

from typing import Unpack

from ogive.core.advice import Fix, option
from ogive.core.errors import InputError, refuse_options, require_choice
from ogive.core.options.calibration import CompareOptions
from ogive.core.options.declaring import defaults
from ogive.core.options.functions import with_options
from ogive.data.naming import listed_names
from ogive.io.reading import Data, Purpose, as_responses, reading_options
from ogive.io.tables.decoding import takes_encoding
from ogive.irt.bank import Units
from ogive.irt.checks.classification import parse_cuts
from ogive.irt.design.settings import Settings, default_model
from ogive.irt.estimators.methods import METHODS, methods_taking
from ogive.irt.models.table import DEFAULT_MODEL, MODELS
from ogive.results.comparison import Comparison, ModelComparison

_USUAL_BIN_WIDTH = defaults(CompareOptions)["bin_width"]


@takes_encoding
@with_options
def compare(data: Data, **options: Unpack[CompareOptions]) -> Comparison | ModelComparison:
    """Calibrate one set of responses by every method that applies, or under several `models`.

    Args:
        data: `Responses`, or anything that `ogive.read` takes.
    """
    if options["models"] is None:
        return _compare_methods(data, options)
    return _compare_models(data, listed_names(options["models"]), options)


def _compare_models(data: Data, names: list[str], options: CompareOptions) -> ModelComparison:
    for name in names:
        require_choice("models", name, MODELS)
    refuse_options(
        "a comparison of models",
        model=options["model"],
        methods=options["methods"],
        prox_constant=options["prox_constant"],
        transpose=options["transpose"] or None,
        bin_width=None if options["bin_width"] == _USUAL_BIN_WIDTH else options["bin_width"],
    )
    if names == [DEFAULT_MODEL]:
        fix = Fix(models=f"{DEFAULT_MODEL},2pl")
        raise InputError(f"{option('models')} needs another model, as in {fix}.", fixes=[fix])
    if len(names) == 1:
        names = [DEFAULT_MODEL, *names]
    units, group = Units().replaced(options["scale_mean"], options["scale_unit"]), options["group"]
    cuts = None if options["cuts"] is None else parse_cuts(options["cuts"], units)
    purpose = Purpose(fields=[group] if group else [])
    responses = as_responses(data, reading_options(options), purpose)
    settings = Settings(assignment=options["assignment"], group=group, units=units)
    return ModelComparison.run(responses, [m for m in MODELS if m in names], settings, cuts)


def _compare_methods(data: Data, options: CompareOptions) -> Comparison:
    refuse_options("a comparison of methods", group=options["group"], cuts=options["cuts"])
    if (model := options["model"]) is not None:
        require_choice("model", model, MODELS)
        if not MODELS[model].curves.is_rasch:
            fix = Fix(models=f"{DEFAULT_MODEL},{model}", model=None)
            raise InputError(
                f"Only MML fits the {MODELS[model].title}, so there are no methods to compare. To "
                f"compare it with the Rasch model, pass {Fix(models=f'{DEFAULT_MODEL},{model}')} "
                f"instead of {option('model')}.",
                fixes=[fix],
            )
    names = list(METHODS) if options["methods"] is None else listed_names(options["methods"])
    for name in names:
        require_choice("methods", name, METHODS)
    if set(names).isdisjoint(methods_taking("prox_constant")):
        refuse_options("these methods", prox_constant=options["prox_constant"])
    responses = as_responses(data, reading_options(options))
    settings = Settings(
        model=options["model"] or default_model(responses),
        assignment=options["assignment"],
        place_unused_ends=True,
        prox_constant=options["prox_constant"],
        units=Units().replaced(options["scale_mean"], options["scale_unit"]),
    )
    methods = [name for name in METHODS if name in names]
    return Comparison.run(responses, methods, settings, options["transpose"], options["bin_width"])
