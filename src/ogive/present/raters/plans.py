"""A marking plan in a few lines."""

from collections.abc import Iterator

from ogive.core.errors import counted
from ogive.core.results import figure
from ogive.present.findings import named
from ogive.raters.connectivity import MOST_UNKNOWNS, confusion
from ogive.raters.plan import Plan

_MOST_LINKS = 3


def plan_lines(plan: Plan) -> Iterator[tuple[str, str]]:
    summary, found = plan.summary, plan.connections
    each = _span(summary["fewest_markings"], summary["most_markings"])
    markings, persons = (counted(summary[f"{noun}s"], noun) for noun in ("marking", "person"))
    yield "Plan", f"{markings} of {persons}, {each} each"
    for name, rows in plan.loads.groupby("facet", sort=False):
        loads = rows.set_index("element")["markings"]
        words = f"{name}: {len(loads):,}, with {_span(loads.min(), loads.max())} markings each"
        if loads.min() < loads.max():
            words += f"; {loads.idxmin()} has fewest, and {loads.idxmax()} most"
        yield "Load", words
    if found.count > 1:
        subsets = f"{found.count:,} that cannot be compared: {found.subsets_in_words()}."
        yield "Subsets", f"{subsets} {confusion(found)}"
        additions = counted(len(found.additions), "more rating")
        yield "To join", f"{additions}, and no fewer: {found.additions_in_words()}."
    elif plan.links is None:
        yield "Links", f"Connected. Over {MOST_UNKNOWNS:,} elements are too many to say how firmly."
    else:
        yield from _links(plan)
        yield "Precision", _precision(plan)


def _span(low: int, high: int) -> str:
    return f"{low:,}" if low == high else f"{low:,} to {high:,}"


def _links(plan: Plan) -> Iterator[tuple[str, str]]:
    links = plan.weak_links
    if links.empty:
        yield "Links", "Connected, and no part hangs on one or two persons."
        return
    weak = counted(len(links), "weak link")
    yield "Links", f"Connected, but with {weak}. Have more essays marked on both sides."
    for link in links.head(_MOST_LINKS).to_dict("records"):
        words = (
            f"{link['facet']} {named(link['elements'].split(', '))}, linked only by person "
            f"{link['through']}. The link has {figure(link['relative_se'])} times the error of one "
            f"marking, shared by {counted(link['persons'], 'person')}."
        )
        yield "Weak link", words


def _precision(plan: Plan) -> str:
    summary = plan.summary
    singles = ", ".join(summary["reliabilities"])
    wholes = ", ".join(map(figure, summary["reliabilities"].values()))
    return (
        f"A person's error is {figure(summary['relative_se'])} times that of one marking, and at "
        f"most {figure(summary['largest_relative_se'])}; the links cause "
        f"{summary['share_from_links']:.0%} of its variance. If one marking has a reliability of "
        f"{singles}, expect at best {wholes}. A second marking of one essay does not tell how its "
        "writer would do on another."
    )
