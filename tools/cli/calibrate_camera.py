"""`snakebot calibrate camera`."""

from pathlib import Path

import click
import msgspec

from robot.errors import InputError, RunError
from robot.settings.configuration import Configuration
from robot.settings.paths import is_served
from tools.bringup.saving import save_part, saved_note
from tools.cli.options import POSITIVE, configured, json_option
from tools.cli.printing import print_json, print_table


@click.command("camera")
@click.argument("files", nargs=-1, metavar="[FILE]...", type=click.Path(path_type=Path))
@click.option(
    "--timeout",
    "timeout_s",
    type=POSITIVE,
    default=300,
    show_default=True,
    metavar="S",
    help="How long to watch the live camera.",
)
@click.option("--no-save", is_flag=True, help="Only print the lens.")
@json_option
@configured
def command(
    files: tuple[Path, ...], timeout_s: float, no_save: bool, as_json: bool, configuration: Configuration
) -> None:
    """Measure the lens of the head's camera, from the sheet that `snakebot tags --lens` makes. Nothing moves.

    It watches the running robot's camera, and says where to hold the sheet next. Or give it that camera's
    stills, a folder of them, or a video.

    \b
    Examples:
      snakebot calibrate camera
      snakebot calibrate camera logs/000013-c01d.mkv
    """
    from tools.bringup.lens_pictures import lens_from_files, lens_from_robot

    try:
        if files:
            fit = lens_from_files(files)
        else:
            fit = lens_from_robot(
                configuration.paths.socket, timeout_s, lambda text: click.echo(text, err=True)
            )
    except RunError as error:
        raise RunError(f"{error} Nothing was saved.") from None
    lens, camera = fit.lens, configuration.settings.camera
    if files and not no_save:
        try:
            lens.scaled_to(camera.width_px, camera.height_px)
        except InputError:
            raise InputError(
                f"These pictures are {lens.width_px} × {lens.height_px}, and the robot's camera is set to another "
                f"shape, {camera.width_px} × {camera.height_px}. Give its own pictures, or add --no-save."
            ) from None
    path = None if no_save else save_part(configuration, lens=lens)
    if as_json:
        print_json(
            vars(fit) | {"lens": msgspec.structs.asdict(lens), "field_deg": fit.field_deg, "file": path}
        )
        return
    print_table(
        [
            (
                "Views",
                f"{fit.views} of {lens.width_px} × {lens.height_px}, fitted to {fit.misfit_px:.2f} pixels",
            ),
            ("Focal length", "{:.1f}, {:.1f} pixels, ±{:.2%}".format(*lens.focal_px, fit.focal_uncertainty)),
            ("Centre", "{:.1f}, {:.1f}".format(*lens.centre_px)),
            ("Distortion", ", ".join(f"{value:z.4f}" for value in lens.distortion)),
            ("Field of view", "{:.1f}° × {:.1f}°".format(*fit.field_deg)),
            ("Directions", f"known to ±{fit.bearing_uncertainty_deg:.2f}°"),
        ]
    )
    click.echo(saved_note(path) if path else "Nothing was saved.")
    if path and is_served(configuration.paths.socket):
        click.echo("Restart it to use this lens: `sudo systemctl restart snakebot`.")
