"""The measures at which some persons are held."""

from ogive.core.advice import option
from ogive.core.errors import InputError, listing
from ogive.core.options.values import SideSource
from ogive.data.naming import repeats
from ogive.io.side_tables.person_tables import read_measures
from ogive.irt.bank import Units


def read_person_anchors(source: SideSource, units: Units) -> dict[str, float]:
    """Person -> their measure in logits."""
    measures = read_measures(source, units).dropna()
    names = [str(name) for name in measures.index]
    if measures.empty:
        raise InputError(f"{option('person_anchors')} gives no measures.")
    if twice := repeats(names):
        raise InputError(f"{option('person_anchors')} lists {listing(twice)} more than once.")
    return dict(zip(names, measures.tolist(), strict=True))
