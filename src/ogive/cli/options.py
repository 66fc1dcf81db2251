"""Turning declared options into a command's, and what was typed back into the verb's keywords."""

import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from ogive.core.advice import SHELL
from ogive.core.errors import InputError
from ogive.core.options.declaring import Declaration, Group, declarations
from ogive.core.options.typed import JOINED, LISTED, typed_value
from ogive.core.options.values import Orders, Persons, Specs


class Command(TyperCommand):
    """A command that drops no option. Typer would keep only the last of two values."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        parser = self.make_parser(ctx)
        last, _, order = parser.parse_args(list(args))
        for parameter in self.params:
            if parameter.multiple or order.count(parameter) <= 1:
                continue
            flags = (*parameter.opts, *parameter.secondary_opts)
            places = [n for n, word in enumerate(args) if word.partition("=")[0] in flags]
            # The parser says what the option would be if the line ended before each repeat.
            earlier = (parser.parse_args(args[:n])[0].get(parameter.name) for n in places[1:])
            if any(value not in (None, last[parameter.name]) for value in earlier):
                raise InputError(
                    f"{flags[0]} is given more than once, but takes one value. Keep one or, if "
                    "they are tables, put their rows into one file."
                )
        return super().parse_args(ctx, args)


@dataclass(frozen=True, kw_only=True)
class Call:
    """What was typed after a command.

    Attributes:
        options: The verb's keywords that were given, under the same names.
        out: The folder for the results, if one was given.
        saving: The keywords for `ogive.save`.
        inputs: The files that were named, which the results must not replace.
    """

    options: dict[str, Any]
    out: Path | None
    saving: dict[str, Any]
    inputs: list[str | Path]


def takes(
    *groups: Group,
    output: Group | None = None,
    output_before: str | None = None,
    without: Iterable[str] = (),
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command the declared options. It gets a `Call`, and then its arguments.

    Args:
        groups: The verb's options. A later group may declare one again in the command's words.
        output: The options on saving the results.
        output_before: The option before which the help shows those. The default is the end.
        without: Options of the groups that the command leaves out.
    """
    of_verb = {name: found for group in groups for name, found in declarations(group).items()}
    for name in without:
        del of_verb[name]
    of_output = declarations(output) if output else {}
    shown = list(of_verb.values())
    place = list(of_verb).index(output_before) if output_before else len(shown)
    shown[place:place] = of_output.values()

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        _, *arguments = inspect.signature(command).parameters.values()

        def typer_command(context: typer.Context, **values: Any) -> None:
            named = {argument.name: values[argument.name] for argument in arguments}
            command(_call(context.params, of_verb, of_output, named.values()), **named)

        context = inspect.Parameter(
            "context", inspect.Parameter.POSITIONAL_OR_KEYWORD, annotation=typer.Context
        )
        parameters = [context, *arguments, *map(_parameter, shown)]
        described: Any = typer_command
        described.__name__, described.__doc__ = command.__name__, command.__doc__
        described.__signature__ = inspect.Signature(parameters)
        described.__annotations__ = {p.name: p.annotation for p in parameters}
        return typer_command

    return decorate


def _parameter(declared: Declaration) -> inspect.Parameter:
    """The parameter from which Typer makes the option. Defaults are left to the verb."""
    flag = SHELL.option(declared.name)
    if declared.option.negatable:
        flag += "/" + SHELL.setting(declared.name, False)
    text = re.sub(r"`(\w+)`", lambda name: SHELL.option(name[1]), declared.help)
    if declared.types[0] in (Specs, Orders):
        text += " Repeatable."
    described = typer.Option(
        flag,
        help=text,
        rich_help_panel=declared.heading,
        metavar=declared.option.metavar,
        hidden=declared.option.hidden,
        show_default=False,
    )
    return inspect.Parameter(
        declared.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None,
        annotation=Annotated[_typed_as(declared) | None, described],
    )


def _typed_as(declared: Declaration) -> Any:
    """The type as which Typer reads the value."""
    if declared.plain_type:
        return declared.plain_type
    first = declared.types[0]
    if first in (*JOINED, *LISTED):
        return list[str]
    return str if first in (str, Persons) else Path


def _verb_value(declared: Declaration, typed: Any) -> Any:
    """What the verb is given for what Typer read. None means that it was not typed."""
    if declared.types[0] in (*JOINED, *LISTED):
        return typed_value(declared, typed or ()) or None
    return typed_value(declared, [typed]) if declared.types[0] is Persons else typed


def _call(
    typed: Mapping[str, Any],
    of_verb: Mapping[str, Declaration],
    of_output: Mapping[str, Declaration],
    arguments: Iterable[object],
) -> Call:
    options, saving = {}, {}
    inputs: list[str | Path] = [path for path in arguments if isinstance(path, Path)]
    for name, value in typed.items():
        if value is None:
            continue
        if name in of_output:
            saving[name] = value
        elif name in of_verb:
            if (given := _verb_value(of_verb[name], value)) is not None:
                options[name] = given
            if "FILE" in (of_verb[name].option.metavar or ""):
                inputs.append(value)
    out = saving.pop("out", None)
    return Call(options=options, out=Path(out) if out else None, saving=saving, inputs=inputs)
