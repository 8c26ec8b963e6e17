"""`snakebot describe`."""

from pathlib import Path

import click

from robot.errors import InputError
from robot.settings.configuration import Configuration
from tools.cli.options import FILE, configured
from tools.common.warning import warn


@click.command()
@click.option("-o", "--output", type=FILE, required=True, help="A .urdf file, or an .xml file for MuJoCo.")
@configured
def command(configuration: Configuration, output: Path) -> None:
    """Write the body as URDF, or as MJCF with its servos and sensors.

    \b
    Examples:
      snakebot describe -o snake.urdf
      snakebot describe --config orthogonal --set sim.belly=wheels -o snake.xml
    """
    from tools.common.output import replacing
    from tools.describe.mjcf import mjcf
    from tools.describe.urdf import urdf

    settings, sim, ending = configuration.settings, configuration.sim, output.suffix.lower()
    if ending not in (".urdf", ".xml", ".mjcf"):
        raise InputError(f"{output}: end the name in .urdf for URDF, or in .xml for MJCF.")
    kind, text = ("URDF", urdf(settings)) if ending == ".urdf" else ("MJCF", mjcf(settings, sim))
    scene = [Path(sim.scene)] if isinstance(sim.scene, str) else []
    with replacing(output, *scene) as scratch:
        scratch.write_text(text, encoding="utf-8")
    if kind == "MJCF" and (left_out := [key for key in ("floors", "roll_deg") if getattr(sim, key)]):
        warn(f"the file leaves out sim.{' and sim.'.join(left_out)}.")
    click.echo(f"Wrote {output}: {kind} of {len(settings.body.joints) + 1} links.")
