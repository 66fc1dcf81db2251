"""`ogive.calibrate` with the option `dimensions`."""

from collections.abc import Mapping
from dataclasses import replace

from ogive.api.storage import BankSource
from ogive.core.advice import Fix, option
from ogive.core.errors import InputError, refuse_options
from ogive.core.options.calibration import CalibrateOptions
from ogive.core.options.values import Names, SideSource
from ogive.data.responses import Responses
from ogive.dimensions.calibrating import calibrate_dimensions
from ogive.io.side_tables.common import read_item_sets
from ogive.irt.calibration.clustered import design_note, without_errors
from ogive.irt.design.settings import Settings
from ogive.results.dimensions import DimensionCalibration


def read_dimensions(source: SideSource) -> dict[str, Names]:
    """Each dimension's items. A mapping is given that way round already."""
    if isinstance(source, Mapping):
        return {str(name): items for name, items in source.items()}
    return read_item_sets(source, "the dimensions", "dimension")


def refuse_other_options(options: CalibrateOptions[BankSource]) -> None:
    """Refuse what applies only to a single scale."""
    if options["dimensions"] is None:
        return
    what = f"a calibration with {option('dimensions')}"
    refuse_options(
        what,
        bias_correction=options["bias_correction"] or None,
        prox_constant=options["prox_constant"],
        history=options["history"] or None,
        field_test=options["field_test"],
        administration=options["administration"],
        person_anchors=options["person_anchors"],
        population_mean=options["population_mean"],
        population_variance=options["population_variance"],
        cuts=options["cuts"],
    )
    needs = (
        (options["method"], "mml", Fix(method="mml")),
        (options["estimator"], "eap", Fix(estimator="eap")),
    )
    for given, only, fix in needs:
        if given not in (None, only):
            raise InputError(f"{what.capitalize()} takes only {fix}, not {given}.", fixes=[fix])


def with_dimensions(
    responses: Responses, settings: Settings, source: SideSource, dif: Names | None
) -> DimensionCalibration:
    """The calibration of these responses on the dimensions of that table."""
    found = calibrate_dimensions(responses, settings, read_dimensions(source))
    if note := design_note(responses.fields.columns, settings.plausible_values):
        found = replace(
            found,
            dimensions=without_errors(found.dimensions),
            populations=without_errors(found.populations),
            regression=None if found.regression is None else without_errors(found.regression),
            estimation=replace(found.estimation, notes=[*found.estimation.notes, note]),
        )
    return DimensionCalibration.of(found, dif)
