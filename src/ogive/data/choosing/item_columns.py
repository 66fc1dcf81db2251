"""Picking the item columns out of a table, and making sure that they can be scored."""

from collections.abc import Collection, Mapping, Sequence

from ogive.core.advice import Fix, option
from ogive.core.errors import InputError, listing
from ogive.core.names import short_listing
from ogive.core.options.values import Names
from ogive.data.choosing import roles
from ogive.data.choosing.belonging import choose_items, has_a_fields_name, plain_field
from ogive.data.choosing.candidates import Candidate, read_candidates
from ogive.data.choosing.derived import derived_columns
from ogive.data.choosing.roles import Role
from ogive.data.layout import Layout
from ogive.data.naming import glob_matches, match_names, select_names, spelled_names, split_patterns
from ogive.data.persons import is_long_identifier, numbers_the_rows
from ogive.data.scoring.codes import MOST_CATEGORIES
from ogive.data.scoring.keys import Key
from ogive.data.scoring.outer_rows import check_outer_rows
from ogive.data.scoring.ratings import MOST_WORDS, parse_orders, spelled_order, vocabularies
from ogive.data.scoring.suggestions import likely_order, needs_key
from ogive.data.survey_design import is_design_name
from ogive.data.table import Table


def item_columns(
    table: Table, layout: Layout, key: Key, taken: Mapping[str, Role]
) -> tuple[dict[str, Candidate], dict[str, Role]]:
    """The items, and the role of every column.

    Args:
        key: Without the ratings, whose scales are in the layout.
        taken: The roles that options have given.
    """
    right = {entry.item for entry in key}
    names, why = _stated_items(table, layout, taken)
    found = dict(taken)
    if why:
        found |= dict.fromkeys(names, Role("item", why))
    else:
        found = _metadata(table) | found
        for name in names:
            if name not in found and name not in right and is_long_identifier(table.columns[name]):
                found[name] = Role("field", "it differs in every row")
        names = [name for name in names if name not in found]
    items = read_candidates(table, names, layout, key)
    if layout.pivots is not None:
        return items, found
    if not table.listed:
        check_outer_rows(table, [item.column for item in items.values()])
    if not why:
        _refuse_unused_weights(table, layout, items)
        items, chosen = _inferred(table, items, right.union(layout.coding.scales))
        found |= chosen
    if needed := [table.doubled[name] for name in items if name in table.doubled]:
        raise table.doubled_error(list(dict.fromkeys(needed)))
    if not right:
        _refuse_without_the_key(table, layout, items)
    _refuse_unscored(
        table, [item for name, item in items.items() if name not in right], bool(right)
    )
    if not any(len(item.column.rows) for item in items.values()):
        raise _nothing_to_score(table)
    if (orders := parse_orders(layout.order)) and not any(item.scale for item in items.values()):
        raise table.error(f"no column holds the words of {option('order')} ({listing(orders[0])}).")
    rest = Role("field", _why_not(table, layout))
    return items, dict.fromkeys(table.names, rest) | _metadata(table) | found


def _metadata(table: Table) -> dict[str, Role]:
    about = dict.fromkeys(filter(is_design_name, table.names), "it is part of the sampling design")
    about |= table.export.metadata if table.export else {}
    return {name: Role("field", what) for name, what in about.items()}


def _why_not(table: Table, layout: Layout) -> str:
    if layout.known_items is not None:
        return "it is no item of the bank"
    if table.listed:
        return "it is the same in all of a person's rows"
    return "the layout says so" if layout.items is None else f"{option('items')} leaves it out"


def _stated_items(table: Table, layout: Layout, taken: Mapping[str, Role]) -> tuple[list[str], str]:
    """The columns that may be items; and why they are, if that is settled."""
    names, why = list(table.items or table.names), "the layout says so" if table.items else ""
    if layout.items is not None:
        among = names if table.listed else table.names
        names = select_names(layout.items, among, "items", table.source)
        why = f"{option('items')} names it"
        check_wildcards(table, layout.items, [name for name in names if name not in taken])
    names = [name for name in names if name not in taken]
    if layout.known_items is None:
        return names, why
    if not (known := set(match_names(layout.known_items, names).values())):
        raise table.error(
            f"none of the columns ({listing(names)}) is an item of the bank "
            f"({listing(layout.known_items)}). Items are matched by name."
        )
    return [name for name in names if name in known], "it is an item of the bank"


def check_wildcards(table: Table, patterns: Names, chosen: Sequence[str]) -> None:
    """Stop where a glob such as E* takes in "education" beside E1, E2 and E3."""
    wanted = split_patterns(patterns, chosen)
    literal, strays = match_names(wanted, chosen), list[str]()
    for pattern in wanted:
        if pattern in literal:
            continue
        matches = [n for n in glob_matches(pattern, chosen) if n not in literal.values()]
        series = roles.families(matches, table.labels)
        odd = [name for name in matches if name not in series]
        if 2 * len(odd) < len(matches):
            strays += odd if pattern != "*" else filter(roles.is_field_name, odd)
    if strays and not table.listed:
        without, every = (
            Fix(items=spelled_names(names, table.names))
            for names in (set(chosen) - set(strays), chosen)
        )
        raise table.error(
            f"{option('items')} {','.join(wanted)} also takes in {listing(strays)}, unlike the "
            f"others by name. In its place pass {without} or, if all are items, {every}",
            strays,
            [without, every],
        )


def _refuse_unused_weights(
    table: Table, layout: Layout, candidates: Mapping[str, Candidate]
) -> None:
    if layout.weights or layout.frequencies:
        return
    for name, candidate in candidates.items():
        option_name = roles.counting_option(name)
        is_letter = len(name) == 1 and sum(len(other) == 1 for other in candidates) > 2
        if option_name == "frequencies" and candidate.has_fractions:
            continue
        if (
            option_name
            and not is_letter
            and len(candidate.column.numbers) == len(candidate.column.used) > 1
        ):
            counts = Fix({option_name: name})
            without = Fix(exclude=spelled_names([name], table.names))
            raise table.error(
                f"{name} may say how much each row counts. Pass {counts} if it does, or {without} "
                "if every row counts alike.",
                [name],
                [counts, without],
            )


def _inferred(
    table: Table, candidates: dict[str, Candidate], right: Collection[str]
) -> tuple[dict[str, Candidate], dict[str, Role]]:
    found = {
        name: Role("field", "it numbers the rows")
        for name, candidate in candidates.items()
        if name not in right and numbers_the_rows(candidate.column, len(table.frame))
    }
    others = [
        candidate
        for name, candidate in candidates.items()
        if name not in found and name not in right
    ]
    if right:
        keyed = {name: candidate for name, candidate in candidates.items() if name in right}
        found |= dict.fromkeys(keyed, Role("item", "it is in the key"))
        return keyed, found | _beside_a_key(table, list(keyed.values()), others)
    found |= derived_columns(others, len(table.frame))
    items, chosen = choose_items(
        table, [candidate for candidate in others if candidate.name not in found]
    )
    return {candidate.name: candidate for candidate in items}, found | chosen


def _beside_a_key(
    table: Table, keyed: Sequence[Candidate], others: Sequence[Candidate]
) -> dict[str, Role]:
    """Stop at columns that may be items which the key forgot, or items that are already scored."""
    options, found = {value for item in keyed for value in item.column.used}, {}
    series = roles.families([candidate.name for candidate in (*keyed, *others)], table.labels)
    stems = {series.get(item.name) for item in keyed} - {None}
    for candidate in others:
        if series.get(candidate.name) in stems and candidate.column.used:
            continue
        like_answers = sum(
            count for value, count in candidate.column.tally.items() if value in options
        )
        if has_a_fields_name(candidate.name):
            found[candidate.name] = Role("field", "by its name")
        elif 5 * like_answers > 4 * len(candidate.column.rows):
            continue
        elif reason := plain_field(candidate):
            found[candidate.name] = Role("field", reason)
        elif candidate.holds == "words" or candidate.scale:
            found[candidate.name] = Role("field", "it is not in the key, and unlike the answers")
    if doubtful := [candidate.name for candidate in others if candidate.name not in found]:
        without = Fix(exclude=spelled_names(doubtful, table.names))
        every = Fix(items=spelled_names([*doubtful, *(item.name for item in keyed)], table.names))
        raise table.error(
            f"these columns are not in the key: {listing(doubtful)}. Add them to it, leave them "
            f"out with {without} or, if they hold scores already, pass {every}",
            doubtful,
            [without, every],
        )
    return found


def _refuse_without_the_key(table: Table, layout: Layout, items: Mapping[str, Candidate]) -> None:
    """Stop where a bank's items had a key, unless their cells are plainly scores."""
    keyed = [items[name] for name in match_names(layout.coding.keyed, list(items)).values()]
    message = (
        "the bank was calibrated with a key, which it does not hold. Give that with "
        f"{option('key')}"
    )
    if any(item.scale or item.holds in ("words", "text") for item in keyed):
        raise table.error(f"{message}.", [item.name for item in keyed])
    codes = {code for item in keyed for code in item.column.numbers}
    if layout.key is None and codes and codes.issubset(layout.coding.answer_codes):
        fix = Fix(key="none")
        raise table.error(
            f"{message}: these cells could be raw answers as well as scores. Pass {fix} if they "
            "are scored already.",
            [item.name for item in keyed],
            [fix],
        )


def _refuse_unscored(table: Table, items: Sequence[Candidate], has_key: bool) -> None:
    """Stop at items in words that have no scores yet."""
    worded = [item.column for item in items if item.holds in ("words", "text")]
    if len(worded) < 2 and len(worded) < len(items):  # one such item has a message of its own
        return
    if not worded or has_key:
        return
    words = {value: column.spelling(value) for column in worded for value in column.used}
    is_shared = len(set(vocabularies(worded).values())) == 1
    if len(words) > MOST_WORDS or not is_shared or all(len(word) == 1 for word in words.values()):
        raise needs_key(table, worded, "answers that are not scored yet")
    fix = Fix(order=[spelled_order(likely_order(worded, len(table.frame)))])
    raise table.error(
        f"{short_listing([column.name for column in worded], 4)} hold words of no common "
        f"scale. If they are ratings, list them from lowest to highest, as in\n  {fix}\nThat order "
        "is the data's suggestion: check it, and turn it round if it begins at the top. Name any "
        f"word that means no answer with {option('missing')} instead. Raw answers need "
        f"{option('key')}.",
        [column.name for column in worded],
        [fix],
    )


def _nothing_to_score(table: Table) -> InputError:
    if len(table.names) == 1:
        return table.error(
            f"the table has only one column. Name its separator with {option('separator')}."
        )
    return table.error(
        f"no column holds scores (the columns are {listing(table.names)}). Raw answers need "
        f"{option('key')}, ratings in words need {option('order')}, and no item may have more "
        f"than {MOST_CATEGORIES} categories."
    )
