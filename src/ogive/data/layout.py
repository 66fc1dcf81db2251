"""What the user said about the columns of a table of responses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ogive.data.keys import Key
from ogive.data.ratings import Orders
from ogive.data.table import Names


@dataclass(frozen=True)
class Layout:
    """What the user said about the columns. `ogive.read` documents each field."""

    id: str | None = None
    items: Names | None = None
    exclude: Names | None = None
    missing: object = None
    key: Key | None = None
    reverse: Names | None = None
    categories: str | Sequence[int] | None = None
    order: Orders | None = None
    weights: str | None = None
    frequencies: str | None = None
    booklet: str | None = None
    scoring: str | None = None
    omitted: str | None = None
    not_reached: str | None = None
    outside_booklet: str | None = None
    # Not the user's word: fields that other options name, and the items of a bank.
    fields: Sequence[str] = ()
    known_items: Sequence[str] | None = None
    # For a chunk of a table whose sample has passed the checks, and settled the reversals.
    pivots: Mapping[str, int] | None = None
    # Settled likewise: each booklet's items, and the words of each item's ratings.
    booklets: Mapping[str, tuple[str, ...]] | None = None
    words: Mapping[str, Mapping[int, str]] | None = None
