"""`snakebot tune step`."""

from typing import Any

import click
from rich.console import Console

from robot.errors import InputError
from robot.settings.configuration import Configuration
from tools.cli.drive_options import drive_options
from tools.cli.options import Number, configured, json_option
from tools.cli.printing import print_json, print_table
from tools.client import Robot
from tools.client.drive_settings import settings_for_drive
from tools.lab.tuning.step import step_heading
from tools.monitor.pictures import Chart
from tools.sim.client import SimulatedRobot
from tools.sim.simulation import Simulation
from tools.sim.world_choice import with_world, world_for


@click.command("step")
@configured
@click.option(
    "--by", "by_deg", type=Number(-170, 170), default=30.0, metavar="DEG", help="The step; 30 if left out."
)
@click.option(
    "--for", "duration_s", type=Number(1, 600), default=30.0, metavar="S", help="How long to watch; 30."
)
@drive_options("speed_m_s", "gait", "law")
@click.option("--sim", "simulated", is_flag=True, help="In simulation, instead of on the running robot.")
@json_option
def command(
    configuration: Configuration,
    fields: dict[str, Any],
    by_deg: float,
    duration_s: float,
    simulated: bool,
    as_json: bool,
) -> None:
    """Drive straight for 8 s, step the heading, and show rise, overshoot and settling.

    \b
    Examples:
      snakebot tune step --by 30 --speed 0.05
      snakebot tune step --sim --set gaits.serpentine.steer_gain=2
    """
    if abs(by_deg) < 2:
        raise InputError("--by must be at least 2° either way, to stand out from the gait's ripple.")
    if simulated:
        world = world_for(configuration, fields["gait"])
        robot: Robot = SimulatedRobot(Simulation(with_world(configuration, world)))
    else:
        fields["settings"] = settings_for_drive(configuration)
        robot = Robot(socket=configuration.paths.socket)
    with robot:
        response = step_heading(robot, by_deg, duration_s, **fields)
    if as_json:
        print_json(response)
        return
    goals = [by_deg] * len(response.times_s)
    chart = Chart(response.times_s, response.turned_deg, goals, 1.0, "{:.0f}°".format, duration_s)
    Console().print(chart, height=14)
    print_table(
        [
            (
                "Shown",
                f"{duration_s:g} s of the {'true' if simulated else 'estimated'} heading, cycle by cycle",
            ),
            ("Rise, 10 to 90 %", _seconds(response.rise_s)),
            ("Overshoot", f"{response.overshoot_pct:.1f} %"),
            ("Settling, to 3 %", _seconds(response.settle_3pct_s)),
            ("Final error", f"{response.final_error_deg:.2f}°"),
        ]
    )


def _seconds(time_s: float | None) -> str:
    return "never" if time_s is None else f"{time_s:.1f} s"
