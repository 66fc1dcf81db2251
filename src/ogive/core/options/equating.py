"""The options of `ogive.equate`."""

from typing import Annotated, Literal, TypedDict

from ogive.core.options.bank_tables import LoadBankOptions
from ogive.core.options.declaring import Bounds, Option, heading
from ogive.core.options.values import Cuts, Names, SideSource

LARGE_DISPLACEMENT = 0.3
GRID_POINTS = 161


@heading("Anchors")
class AnchorOptions(TypedDict, total=False):
    """Which common items carry the link."""

    unanchor: Annotated[Names | None, Option("Common items to leave out of the link.", "NAMES")]
    screen: Annotated[
        Literal["drift", "robust-z", "none"],
        Option(
            "Remove anchors by drift (large and sure; the default), by robust-z alone, or none.",
            "RULE",
            default="drift",
        ),
    ]
    displacement: Annotated[
        float | None,
        Option(
            f"The least that removes an anchor, in logits. Default: {LARGE_DISPLACEMENT}.",
            "X",
            bounds=Bounds(least=0, most=10),
        ),
    ]
    robust_z: Annotated[
        float | None,
        Option(
            "The robust z that a removed anchor must pass. Default: 1.96 or 2.7, by the evidence.",
            "Z",
            bounds=Bounds(least=1, most=100),
        ),
    ]
    testlets: Annotated[
        SideSource | None,
        Option(
            "A table of item, testlet, for the linking error.", "FILE", more="Or {item: testlet}."
        ),
    ]
    testlet_property: Annotated[
        str | None, Option("Or the items' property that names their testlet.", "NAME")
    ]
    anchor_values: Annotated[
        Literal["old", "new"],
        Option(
            "In the written bank, anchors keep their old values (the default), or take the new.",
            "WHICH",
            default="old",
        ),
    ]


@heading("Matching curves")
class GridOptions(TypedDict, total=False):
    """Where Stocking-Lord and Haebara compare the curves."""

    grid_points: Annotated[
        int | None,
        Option(
            f"How many, within 4 SDs of the population's mean. Default: {GRID_POINTS}.",
            "N",
            bounds=Bounds(least=5, most=1001, whole=True),
        ),
    ]
    grid_weights: Annotated[
        Literal["normal", "uniform"] | None, Option("normal (the default) or uniform.", "NAME")
    ]
    quadrature: Annotated[
        SideSource | None,
        Option("Or a table of point (in logits), new, old: each bank's weights.", "FILE"),
    ]
    symmetric: Annotated[
        bool, Option("Match on both scales, and not only on the old one.", default=False)
    ]


class EquateOptions(AnchorOptions, GridOptions, LoadBankOptions, total=False):
    """The options of `ogive.equate`."""

    method: Annotated[
        Literal["stocking-lord", "haebara", "mean-mean", "mean-sigma"] | None,
        Option(
            "stocking-lord, haebara, mean-mean or mean-sigma. Default: stocking-lord; for two "
            "Rasch banks, mean-mean.",
            "NAME",
        ),
    ]
    cuts: Annotated[
        Cuts | None,
        Option(
            "Cut scores as measures in the old bank's units. Default: its reporting scale's.",
            "X",
            more="Or a list.",
        ),
    ]
    new_form: Annotated[
        Names | None,
        Option("The items whose raw scores are converted. Default: all that count.", "NAMES"),
    ]
    old_form: Annotated[
        Names | None, Option("Those of the old bank that they are converted to.", "NAMES")
    ]
