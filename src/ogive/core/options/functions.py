"""Giving a verb's function the keywords that its options declare."""

import inspect
import textwrap
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any, get_args

from ogive.core.errors import listing
from ogive.core.invocations import recorded
from ogive.core.options.declaring import Declaration, check_values, declarations, defaults


def with_options[**Arguments, Outcome](
    verb: Callable[Arguments, Outcome],
) -> Callable[Arguments, Outcome]:
    """For a function that ends in `**options: Unpack[Group]`.

    A call is refused if a keyword is unknown, or a value is outside its choices or bounds.
    Within the function `options` has every option of the group, with its default if it was not
    given. `help` and `inspect.signature` show each as a keyword. A result carries the record of
    its call.
    """
    signature = inspect.signature(verb)
    *named, keywords = signature.parameters.values()
    (group,) = get_args(keywords.annotation)
    declared, usual = declarations(group), defaults(group)
    known = {*declared, *(parameter.name for parameter in named)}

    @wraps(verb)
    def checked_verb(*arguments: Arguments.args, **options: Arguments.kwargs) -> Outcome:
        if unknown := options.keys() - known:
            raise TypeError(f"Unknown option: {listing(sorted(unknown))}.")
        check_values(options, group)
        for name, default in usual.items():
            options.setdefault(name, default)
        return verb(*arguments, **options)

    shown: Any = checked_verb
    shown.__signature__ = signature.replace(parameters=[*named, *map(_keyword, declared.values())])
    shown.__doc__ = _documented(verb.__doc__ or "", declared.values())
    return recorded(checked_verb)


def _keyword(declared: Declaration) -> inspect.Parameter:
    return inspect.Parameter(
        declared.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=declared.option.default,
        annotation=declared.annotation,
    )


def _documented(docstring: str, options: Iterable[Declaration]) -> str:
    """The docstring, whose last section must be any Args, with an entry there for each option."""
    lines = [docstring.rstrip()]
    if "\nArgs:\n" not in docstring:
        lines += ["", "Args:"]
    for declared in options:
        entry = f"{declared.name}: {declared.help} {declared.option.more}"
        lines += textwrap.wrap(
            entry, 92, initial_indent=" " * 4, subsequent_indent=" " * 8, break_on_hyphens=False
        )
    return "\n".join(lines) + "\n"
