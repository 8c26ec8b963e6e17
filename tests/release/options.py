"""The commands, and what each takes."""

import click

from tools.cli import snakebot

SEVERAL = 2  # stands for any number of arguments


def options():
    return dict(_walk(click.Context(snakebot, info_name="snakebot", **snakebot.context_settings)))


def _walk(context):
    command = context.command
    parameters = command.get_params(context)
    facts = set(_of_arguments([each for each in parameters if isinstance(each, click.Argument)]))
    for option in (each for each in parameters if isinstance(each, click.Option)):
        facts.update(_of_option(option))
    yield " ".join(_names(context)), facts
    if isinstance(command, click.Group):
        for name in {*command.list_commands(context), *command.commands}:
            yield from _walk(click.Context(command.get_command(context, name), context, name))


def _names(context):
    return [*(_names(context.parent) if context.parent else []), context.info_name]


def _of_option(option):
    for spelling in option.opts + option.secondary_opts:
        usage = spelling + ("" if option.is_flag else " X" * option.nargs)
        yield usage
        if not (option.required or option.is_flag):
            yield f"without {spelling}"
        if option.multiple:
            yield f"{usage}..."
        if option.envvar:
            yield f"{spelling} from ${option.envvar}"
        yield from (f"{spelling}={choice}" for choice in getattr(option.type, "choices", ()))


def _of_arguments(arguments):
    """By place and number, since nobody types an argument's name."""
    least = sum(max(each.nargs, 1) for each in arguments if each.required)
    most = sum(SEVERAL if each.nargs < 0 else each.nargs for each in arguments)
    yield from (f"{count} arguments" for count in range(least, most + 1))
    for place, argument in enumerate(arguments, start=1):
        if argument.envvar:
            yield f"argument {place} from ${argument.envvar}"
        yield from (f"argument {place}={choice}" for choice in getattr(argument.type, "choices", ()))
