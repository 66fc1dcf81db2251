"""What a file's headings show of how its persons were sampled."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from ogive.core.names import short_listing

# TIMSS and PIRLS, whose first cycles call the half JKINDIC. ICCS and ICILS add an S.
_ZONE = re.compile(r"(?i)jkzones?")
_HALF = re.compile(r"(?i)jk(reps?|indic)")
# PISA until 2012, and since.
_FAY_WEIGHT = re.compile(r"(?i)w_fst(r|urwt)\d+")
_OTHER_REPLICATE = re.compile(r"(?i)(spfwt|s?rwgt|rwt|rep(licate)?_?w(gt|t|eight)?)_?\d+")
_CLUSTER = re.compile(r"(?i)psu(_?id)?|idschool|cntschid")
_WEIGHT = re.compile(r"(?i)totwgts?|w_fstuwt|spfwt0")
_COUNTRY = re.compile(r"(?i)cnt|idcntry|cntryid")


def is_design_name(name: str) -> bool:
    """Whether this is a usual name for a zone, its half, a replicate weight or a cluster."""
    patterns = (_ZONE, _HALF, _FAY_WEIGHT, _OTHER_REPLICATE, _CLUSTER)
    return any(pattern.fullmatch(name) for pattern in patterns) and not _WEIGHT.fullmatch(name)


@dataclass(frozen=True, kw_only=True)
class ShownDesign:
    """The columns of a sampling design that are known by their names.

    Attributes:
        zone: The jackknife zone.
        half: Which half of its zone a school is in.
        replicates: The replicate weights.
        is_pisa: Those are PISA's, and so Fay's.
        cluster: The primary sampling unit.
        weight: The sampling weight.
        country: Each of its values is a sample of its own.
    """

    zone: str | None
    half: str | None
    replicates: tuple[str, ...]
    is_pisa: bool
    cluster: str | None
    weight: str | None
    country: str | None

    @classmethod
    def of(cls, headings: Iterable[str]) -> Self:
        names = list(headings)

        def first(pattern: re.Pattern[str]) -> str | None:
            return next(filter(pattern.fullmatch, names), None)

        of_pisa = tuple(filter(_FAY_WEIGHT.fullmatch, names))
        others = tuple(filter(is_design_name, filter(_OTHER_REPLICATE.fullmatch, names)))
        return cls(
            zone=first(_ZONE),
            half=first(_HALF),
            replicates=of_pisa or others,
            is_pisa=bool(of_pisa),
            cluster=first(_CLUSTER),
            weight=first(_WEIGHT),
            country=first(_COUNTRY),
        )

    @property
    def evidence(self) -> str:
        """The columns which show that the persons were not drawn one by one. It may be empty."""
        names = [name for name in (self.zone, self.half) if name] or list(self.replicates)
        return short_listing(names) if names else self.cluster or ""
