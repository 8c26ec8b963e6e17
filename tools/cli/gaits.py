"""`snakebot gaits`."""

from typing import Any

import click

from robot.core.catalogue import load_catalogue
from robot.core.model import build_model
from robot.settings.configuration import Configuration, naming_sources
from robot.settings.dotted_keys import flatten
from tools.cli.options import configured, json_option
from tools.cli.printing import print_json


@click.command("gaits")
@configured
@json_option
def command(configuration: Configuration, as_json: bool) -> None:
    """List each gait with its settings, and whether this body can do it.

    \b
    Examples:
      snakebot gaits
      snakebot gaits --config orthogonal --json
    """
    settings = configuration.settings
    with naming_sources(configuration.layers):
        gaits = load_catalogue(settings.plugins).listing(settings, build_model(settings))
    if as_json:
        print_json({"gaits": gaits})
        return
    width = max(len(gait["name"]) for gait in gaits)
    for gait in gaits:
        click.echo(f"{click.style(gait['name'].ljust(width), bold=True)}  {_verdict(gait)}")
    for gait in gaits:
        click.echo(f"\n{click.style(gait['name'], bold=True)}: {gait['summary']}")
        for title, words in (("Takes", gait["accepts"]), ("Laws", gait["laws"])):
            if words:
                click.echo(f"  {title}: {', '.join(words)}")
        own = flatten(gait["settings"], f"gaits.{gait['name']}.")
        for key, value in (own | flatten(gait["law_settings"], "laws.")).items():
            click.echo(f"  {key}: {value}")


def _verdict(gait: dict[str, Any]) -> str:
    if gait["obstacle"]:
        return f"This body cannot: {gait['obstacle']}"
    if gait["caveat"]:
        return f"This body can, but {gait['caveat']}."
    radius_m = gait["turning_radius_m"]
    return f"This body can do it{f', with a turning radius of about {radius_m:.2f} m' if radius_m else ''}."
