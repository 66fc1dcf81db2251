"""Whether the ratings put everyone on one scale, and the fewest further ratings that would.

A design is connected if the only changes of the measures that leave every rating's logit and every
anchor as it was are those that move a whole facet. Two elements that meet under otherwise equal
conditions must move together, so they are merged. That settles most designs in linear time, and
the null space of what remains settles the others.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy import linalg, sparse
from scipy.sparse.csgraph import connected_components

from ogive.core.advice import Fix, option
from ogive.core.errors import InputError, counted, listing, require_choice
from ogive.data.naming import match_names
from ogive.numerics.arrays import Flags, Floats, Ints, one_of_each, ratio
from ogive.raters.layout import Layout, lay_out
from ogive.raters.model import FacetModel
from ogive.raters.ratings import Facet, Ratings, crossed

# The most columns of a dense matrix.
MOST_UNKNOWNS = 4000
_MOST_PASSES = 20
_MOST_SPELLED = 4
_ROUNDING = 1e-7


@dataclass(frozen=True, eq=False)
class Network:
    """The ratings that can link, and what else is known. Lists run over the persons, then facets.

    Attributes:
        classes: Each element's. Those of one class, such as the anchored, cannot move apart.
        groups: Sets of elements whose mean is given. The anchored elements are one.
        is_held: No facet is free to take up a move of the others.
    """

    ratings: Ratings
    classes: list[Ints]
    groups: list[list[Ints]]
    is_held: bool = False

    @classmethod
    def of(cls, ratings: Ratings, model: FacetModel, is_random: bool = False) -> Self:
        """is_random: the persons of all raters are alike, as they were allotted by chance."""
        classes, groups = [], []
        interactions = {" x ".join(pair).casefold() for pair in model.interactions}
        of_facets = [a for a in model.anchors.items() if a[0].casefold() not in interactions]
        for facet in (ratings.persons, *ratings.facets):
            anchors = [names for name, names in of_facets if ratings.facet(name) is facet]
            means = [g.elements for g in model.group_anchors if ratings.facet(g.facet) is facet]
            anchored = _present(facet, [name for names in anchors for name in names])
            numbers: Ints = np.arange(len(facet))
            numbers[anchored] = anchored[:1]
            classes.append(numbers)
            sets = [anchored, *(_present(facet, names) for names in means)]
            groups.append([elements for elements in sets if len(elements)])
        if is_random:
            classes[0] = np.zeros_like(classes[0])
        floating = ratings.facet(model.floating) if model.floating else ratings.persons
        place = [ratings.persons, *ratings.facets].index(floating)
        return cls(ratings, classes, groups, bool(groups[0] and groups[place]))

    @property
    def facets(self) -> list[Facet]:
        return [self.ratings.persons, *self.ratings.facets]

    def by_class(self, rows: Ints) -> list[Facet]:
        """The facets of these ratings, with classes for elements."""
        pairs = zip(self.facets, self.classes, strict=True)
        return [replace(f, of_rating=classes[f.of_rating[rows]]) for f, classes in pairs]


def linking_ratings(layout: Layout, model: FacetModel) -> Flags:
    """Those of no extreme element. An extreme person compares no raters, even under MML."""
    linking, persons = layout.taking_part, layout.ratings.persons
    if model.method != "mml":
        return linking
    top = layout.categories.top[layout.item]
    gained, lost = (persons.sums(linking * s) for s in (layout.scores, top - layout.scores))
    is_inside: Flags = ((gained > 0) & (lost > 0))[persons.of_rating]
    return linking & is_inside if is_inside.any() else linking


def _present(facet: Facet, names: Sequence[str]) -> Ints:
    """The numbers of those of these elements that have ratings."""
    if not names:
        return np.empty(0, np.intp)
    found = set(match_names(names, list(facet.elements)).values())
    is_named = np.array([element in found for element in facet.elements])
    return np.flatnonzero(is_named & (facet.sums() > 0))


@dataclass(frozen=True, eq=False)
class Unknowns:
    """The classes of some facets, as the columns of a design matrix.

    Attributes:
        column: By a facet's place in the network, each element's column; -1 without ratings.
        spans: Likewise, where the facet's columns lie.
    """

    network: Network
    column: dict[int, Ints]
    spans: dict[int, slice]
    count: int

    @classmethod
    def of(cls, network: Network, places: Sequence[int]) -> Self:
        column, spans, count = {}, {}, 0
        for place in places:
            is_rated = network.facets[place].sums() > 0
            distinct, numbers = np.unique_inverse(network.classes[place][is_rated])
            column[place] = np.full(len(is_rated), -1)
            column[place][is_rated] = count + numbers
            spans[place] = slice(count, count := count + len(distinct))
        return cls(network, column, spans, count)

    def columns_of(self, rows: Ints) -> Ints:
        """(rows, facets) the columns in which these ratings have a 1."""
        facets = self.network.facets
        return np.column_stack([c[facets[n].of_rating[rows]] for n, c in self.column.items()])

    def matrix(self, rows: Ints) -> sparse.csr_array:
        columns = self.columns_of(rows)
        starts = np.arange(len(rows) + 1) * columns.shape[1]
        entries = (np.ones(columns.size), columns.ravel(), starts)
        return sparse.csr_array(entries, (len(rows), self.count))

    def mean(self, place: int, elements: Ints) -> Floats:
        """The weights that give the mean of these elements."""
        return np.bincount(self.column[place][elements], minlength=self.count) / len(elements)

    def group_differences(self) -> Floats:
        """(differences, columns) between means of one facet that are both given."""
        rows = [
            self.mean(place, group) - self.mean(place, self.network.groups[place][0])
            for place in self.column
            for group in self.network.groups[place][1:]
        ]
        return np.reshape(rows, (-1, self.count))


@dataclass(frozen=True, eq=False)
class Connections:
    """How a design falls apart, if it does.

    Attributes:
        network: Two elements of a facet are in one of its classes if they can be compared.
        subset: (ratings,) from 0, the largest first.
        split: The facets, apart from the persons, that have several classes.
        additions: The fewest ratings that would join the subsets, with a column for each facet.
    """

    network: Network
    subset: Ints
    split: list[Facet]
    additions: pd.DataFrame

    @property
    def count(self) -> int:
        return int(self.subset.max()) + 1

    def subsets(self) -> pd.DataFrame:
        """A row for each subset's persons, and for its elements of the facets that are split."""
        tables = []
        for facet in (*self.split, self.network.ratings.persons):
            keys = np.unique(self.subset * len(facet) + facet.of_rating)
            names = np.asarray(facet.elements, object)[keys % len(facet)]
            columns = {"subset": keys // len(facet) + 1, "facet": facet.name, "element": names}
            tables.append(pd.DataFrame(columns))
        return pd.concat(tables).sort_values("subset", kind="stable", ignore_index=True)

    def subsets_in_words(self) -> str:
        table, phrases = self.subsets(), []
        for number in range(1, min(self.count, _MOST_SPELLED) + 1):
            rows = table[table["subset"] == number]
            names = {name: part["element"] for name, part in rows.groupby("facet")}
            parts = [f"{facet.name} {listing(names[facet.name], 5)}" for facet in self.split]
            persons = counted(len(names[self.network.ratings.persons.name]), "person")
            phrases.append(f"({number}) {' with '.join(parts)}, {persons}")
        return _some(phrases, self.count)

    def additions_in_words(self) -> str:
        ratings, phrases = self.network.ratings, []
        for row in self.additions.head(_MOST_SPELLED).to_dict("records"):
            rater = f"{ratings.rater} {row.pop(ratings.rater)} marks " if ratings.rater else ""
            phrases.append(rater + ", ".join(f"{name} {element}" for name, element in row.items()))
        return _some(phrases, len(self.additions))


def _some(phrases: list[str], count: int) -> str:
    rest = [f"and {count - len(phrases):,} more"] if count > len(phrases) else []
    return "; ".join([*phrases, *rest])


def connect(network: Network) -> Connections:
    """The subsets of a design, and the fewest ratings that would join them."""
    network, rows = _merged(network)
    places = range(1, len(network.facets))
    sizes = [len(np.unique(facet.of_rating)) for facet in network.by_class(rows)]
    split = [place for place in places if sizes[place] > 1]
    if not split:
        return Connections(network, np.zeros(len(network.ratings), np.intp), [], pd.DataFrame())
    # A rating by another rater needs no new work from the person, so such are tried first.
    split.sort(key=lambda place: network.facets[place].name != network.ratings.rater)
    unknowns, moves = Unknowns.of(network, split), None
    if len(split) > 1 or len(network.groups[split[0]]) > 1 or network.is_held:
        moves = _free_moves(unknowns, rows)
        # Two columns that agree in a random mixture of the moves agree in all of them.
        alike = levels(moves @ np.random.default_rng(0).normal(size=(moves.shape[1],)))
        classes = list(network.classes)
        for place in split:
            classes[place] = np.unique_inverse(alike[unknowns.column[place]])[1]
        network = replace(network, classes=classes)
    everything = network.by_class(np.arange(len(network.ratings)))
    split = [place for place in split if np.ptp(everything[place].of_rating)]
    subset, _ = crossed([everything[place] for place in split or [1]])
    rank = np.argsort(np.argsort(-np.bincount(subset), kind="stable"))
    subset = rank[subset] if split else np.zeros_like(subset)
    additions = _additions(network, subset, split, unknowns, moves) if split else pd.DataFrame()
    return Connections(network, subset, [network.facets[place] for place in split], additions)


def levels(values: Floats) -> Ints:
    """A number for each value, which those share that are equal but for rounding."""
    order, numbers = np.argsort(values), np.empty(len(values), np.intp)
    numbers[order] = np.cumsum(np.diff(values[order], prepend=values.min()) > _ROUNDING)
    return numbers


def _merged(network: Network) -> tuple[Network, Ints]:
    """With the elements merged that plainly belong together, and the ratings that still differ."""
    rows: Ints = np.arange(len(network.ratings))
    order = np.argsort([len(facet) for facet in network.facets], kind="stable").tolist()
    for _ in range(_MOST_PASSES):
        before = len(rows)
        for place in order:
            others = network.by_class(rows)
            facet = others.pop(place)
            meeting, member = crossed(others)
            edges = (np.ones(len(rows), bool), (facet.of_rating, facet.of_rating[member[meeting]]))
            _, merged = connected_components(sparse.coo_array(edges, (len(facet),) * 2), False)
            classes = list(network.classes)
            classes[place] = merged.astype(np.intp)[classes[place]]
            network, rows = replace(network, classes=classes), rows[member]
        if len(rows) == before:
            break
    return network, rows


def _free_moves(unknowns: Unknowns, rows: Ints) -> Floats:
    """(columns, moves) a basis of the changes that no rating and no anchor would notice."""
    network = unknowns.network
    if unknowns.count > MOST_UNKNOWNS:
        names = listing(network.facets[place].name for place in unknowns.column)
        raise network.ratings.error(
            f"over {MOST_UNKNOWNS:,} elements of {names} have no direct link to each other, which "
            "is too many to check. Leave out a facet that has an element for nearly every person."
        )
    person = network.by_class(rows)[0].of_rating
    matrix = unknowns.matrix(rows)
    within = matrix - matrix[one_of_each(person, person.max() + 1)[person]]
    known = [unknowns.group_differences()]
    if network.is_held and all(network.groups[place] for place in unknowns.column):
        # An anchored person's ratings then fix the sum of their elements' measures.
        anchored = np.flatnonzero(person == network.classes[0][network.groups[0][0][0]])[:1]
        origin = sum(unknowns.mean(place, network.groups[place][0]) for place in unknowns.column)
        known.append(matrix[anchored].toarray() - origin)
    constraints = np.vstack(known)
    values, vectors = linalg.eigh((within.T @ within).toarray() + constraints.T @ constraints)
    return np.asarray(vectors[:, values < 1e-12 * max(values[-1], 1)])


def _additions(
    network: Network, subset: Ints, split: list[int], unknowns: Unknowns, moves: Floats | None
) -> pd.DataFrame:
    """Ratings of the largest subset, each with one element exchanged.

    Each takes away one free move, and no rating can take away two, so that fewer would not do.
    """
    ratings, persons = network.ratings, network.ratings.persons
    rows: Ints = np.flatnonzero(subset == 0)
    rows = rows[np.unique(persons.of_rating[rows], return_index=True)[1]]
    # A middling essay tells most about a rater, and is the least likely to get an extreme score.
    averages = ratio(persons.sums(ratings.scores), persons.sums())[persons.of_rating[rows]]
    rows = rows[np.argsort(abs(averages - ratings.scores.mean()), kind="stable")]
    exchanges = np.array(list(_exchanges(network, int(rows[0]), split, unknowns, moves)))
    rows = np.resize(rows, len(exchanges))
    columns = {}
    for place, facet in enumerate(network.facets):
        if facet.name != ratings.criterion or place in split:
            elements = np.where(exchanges[:, 0] == place, exchanges[:, 1], facet.of_rating[rows])
            columns[facet.name] = np.asarray(facet.elements, object)[elements].tolist()
    return pd.DataFrame(columns)


def _exchanges(
    network: Network, row: int, split: list[int], unknowns: Unknowns, moves: Floats | None
) -> Iterator[tuple[int, int]]:
    """A facet's place and an element: the busiest of each class that is still apart."""
    for place in split:
        facet, classes = network.facets[place], network.classes[place]
        loads, home = facet.sums(), facet.of_rating[row]
        elements: Ints = np.argsort(-loads, kind="stable")[: np.count_nonzero(loads)]
        elements = elements[np.unique(classes[elements], return_index=True)[1]]
        elements = elements[classes[elements] != classes[home]]
        if moves is not None and moves.size:
            column = unknowns.column[place]
            gaps = moves[column[elements]] - moves[column[home]]
            basis, triangle, order = linalg.qr(gaps.T, pivoting=True)
            rank = np.count_nonzero(abs(np.diag(triangle)) > _ROUNDING)
            elements, moves = np.sort(elements[order[:rank]]), moves @ basis[:, rank:]
        yield from ((place, element) for element in elements.tolist())


def require_connected(
    ratings: Ratings, model: FacetModel, assignment: str | None, layout: Layout | None = None
) -> list[str]:
    """Stop unless all the elements can be compared. Returns a note on any assumption that it took.

    layout: that of these ratings and this model, if it is at hand.
    """
    require_choice("assignment", assignment, ("random", "adaptive", "targeted"))
    layout = layout or lay_out(ratings, model)
    found = connect(Network.of(ratings.take(linking_ratings(layout, model)), model))
    if found.count == 1:
        return []
    by_chance = connect(Network.of(ratings.take(layout.taking_part), model, is_random=True))
    if assignment == "random" and model.method == "mml":
        if by_chance.count == 1:
            return [
                f"The ratings fall into {found.count:,} subsets that no rating joins. They are "
                f"compared on the word of {Fix(assignment='random')} that their persons are alike."
            ]
        raise _disconnected(by_chance, ratings, [])
    fix = Fix(assignment="random") | ({} if model.method == "mml" else {"method": "mml"})
    raise _disconnected(found, ratings, [Fix(fix)] if by_chance.count == 1 else [])


def _disconnected(found: Connections, ratings: Ratings, fixes: list[Fix]) -> InputError:
    sentences = [
        f"{ratings.source}: the ratings fall into {found.count:,} subsets that cannot be compared: "
        f"{found.subsets_in_words()}.",
        confusion(found),
    ]
    if len(found.network.ratings) < len(ratings):
        sentences.append("Those with only lowest or only highest ratings link nothing.")
    sentences.append(
        f"{counted(len(found.additions), 'more rating')} would join them: "
        f"{found.additions_in_words()}."
    )
    if len(found.additions) > _MOST_SPELLED:
        sentences.append(f"Run inspect with {option('facets')} for the whole list.")
    sentences.append("Anchors on known elements of each subset can also join them.")
    if fixes:
        sentences.append(f"If chance alone put the persons in their subsets, pass {fixes[0]}.")
    return InputError(" ".join(sentences), fixes=fixes)


def confusion(found: Connections) -> str:
    """A sentence on what the ratings cannot tell apart."""
    first, *others = (facet.name for facet in found.split)
    network = found.network
    if np.ptp(network.classes[0][network.ratings.persons.of_rating]) and not others:
        return f"A more severe {first} cannot be told from weaker persons."
    if not others:
        return f"The anchors do not say how they differ in {first}."
    return f"A difference in {first} cannot be told from one in {listing(others)}, or in persons."
