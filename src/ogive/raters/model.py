"""What a many-facet model may say, beyond one measure for each element."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ogive.irt.estimators.optimise import Stopping
from ogive.irt.scoring.equations import EXTREME_ADJUSTMENT


@dataclass(frozen=True)
class GroupAnchor:
    """Elements of a facet whose mean measure is given. This can join separate subsets."""

    facet: str
    elements: tuple[str, ...]
    mean: float = 0.0


@dataclass(frozen=True, kw_only=True)
class FacetModel:
    """log P(k) / P(k - 1) = person - the sum of the other facets' measures - threshold k.

    So a higher measure is more severe. Everything is in logits.

    Attributes:
        method: "mml" or "jmle".
        thresholds: Facets each of whose elements has thresholds of its own.
        interactions: Pairs of facets with a term for each combination, which sum to 0 both ways.
        floating: The facet that is not centred on 0. None stands for the persons.
        anchors: Facet -> element -> measure. The persons may be anchored under JMLE. An
            interaction is named as in "rater x item", and so are its elements.
        threshold_anchors: Scale -> the code that a threshold leads into -> its value. The
            categories that these imply count, whether or not anyone used them.
        extreme_adjustment: How far the score of an extreme element moves inward, as in Facets.
    """

    method: str = "mml"
    thresholds: Sequence[str] = ()
    interactions: Sequence[tuple[str, str]] = ()
    floating: str | None = None
    anchors: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    group_anchors: Sequence[GroupAnchor] = ()
    threshold_anchors: Mapping[str, Mapping[int, float]] = field(default_factory=dict)
    extreme_adjustment: float = EXTREME_ADJUSTMENT
    stopping: Stopping = field(default_factory=Stopping)
