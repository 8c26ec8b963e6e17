"""`snakebot sim`."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from control.body import Floats
from robot.core.records import Tick
from robot.errors import InputError, RunError
from robot.settings.configuration import Configuration
from tools.analysis.plotting import check_figure_path, new_figure, save_figure
from tools.analysis.wording import WORDS, figure_texts
from tools.cli.calibrate_ground import surface_name
from tools.cli.drive_options import drive_options
from tools.cli.options import FILE, configured, json_option, world_options
from tools.cli.printing import print_json, print_table
from tools.lab.ground.fit import calibrate_simulation
from tools.lab.ground.saving import check_replaceable, save_simulated
from tools.lab.ground.words import surface_facts, surface_rows
from tools.lab.trial import Trial, longest_duration_s, run_trial
from tools.lab.trial_plot import draw_trial
from tools.sim.simulation import Simulation
from tools.sim.world_choice import with_world, world_for


@click.command("sim")
@configured
@drive_options()
@world_options
@click.option("--calibrate", is_flag=True, help="First run `calibrate ground`; implies --fresh.")
@click.option(
    "--save",
    metavar="NAME",
    callback=surface_name,
    help="Keep what --calibrate finds, for --set ground.surface=NAME.",
)
@click.option("--log", type=FILE, help="Record the run in this MCAP file.")
@click.option("--plot", type=FILE, help="Draw the path, heading and speed (PNG, SVG or PDF).")
@click.option("--video", type=FILE, help="Film the run (MP4 or GIF), in the MuJoCo world.")
# Ignored, so that any `drive` line can be tried.
@click.option("--detach", is_flag=True, hidden=True, expose_value=False)
@json_option
def command(
    configuration: Configuration,
    fields: dict[str, Any],
    world: str | None,
    inject: tuple[str, ...],
    calibrate: bool,
    save: str | None,
    log: Path | None,
    plot: Path | None,
    video: Path | None,
    as_json: bool,
) -> None:
    """Run the whole firmware against a simulated robot, as fast as it goes.

    The figures are the world's truth, never the firmware's estimate. Without --for it drives for 60 s, or
    until a path or a reach is done. It exits with 1 if the robot had time to reach its goal and did not.

    \b
    Examples:
      snakebot sim --heading 45 --speed 0.05 --for 60 --plot run.png
      snakebot sim --set sim.friction=coulomb --set sim.across=0.4 --json
      snakebot sim --world mujoco --config orthogonal --gait sidewinding --video run.mp4
      snakebot sim --set sim.across=2 --calibrate --path docs/examples/square.csv --plot square.png
      snakebot sim --set sim.across=2 --calibrate --save grippy --for 1
      snakebot sim --set sim.scene=posts --set sim.belly=wheels --plot posts.png
      snakebot sim --inject 5:mute:servo=3 --log fault.mcap
    """
    if save:
        if not calibrate:
            raise InputError("--save keeps what --calibrate finds; give both.")
        check_replaceable(configuration, save)
    configuration = with_world(
        configuration, world_for(configuration, fields["gait"], world, filmed=bool(video)), inject
    )
    for sentence in configuration.overridden():
        click.echo(f"Note: {sentence}", err=True)
    if plot:
        check_figure_path(plot)
    figure = new_figure(9, 5.5) if plot else None
    with ExitStack() as stack:
        on_record = witness = None
        if log:
            from tools.sim.log_writer import LogWriter

            writer = stack.enter_context(LogWriter(log, configuration))
            on_record, witness = writer.write, writer.witness
        simulation = Simulation(configuration, on_record, witness)
        surface = None
        if calibrate:
            surface, fields = calibrate_simulation(simulation), fields | {"fresh": True}
            if save:
                path = save_simulated(configuration, save, surface)
                click.echo(f"Saved in {path}. Use it with --set 'ground.surface={save}'.", err=True)
        watchers = [_filming(stack, simulation, video)] if video else []
        if sys.stderr.isatty():
            watchers.append(_progress(stack, simulation, fields))
        trial = run_trial(simulation, lambda tick: [watcher(tick) for watcher in watchers], **fields)
    if figure and plot:
        draw_trial(figure, trial, fields.get("path_m"), _scene_corners_m(simulation))
        save_figure(figure, plot)
    if as_json:
        found = {"calibration": surface_facts(surface) | {"surface": save}} if surface else {}
        print_json(trial.summary() | found)
    else:
        print_table([*(surface_rows(surface) if surface else []), *_rows(trial, fields)])
    if trial.outcome != "done":
        raise RunError(f"{trial.reason.rstrip('.')}.")


def _scene_corners_m(simulation: Simulation) -> Floats | None:
    if not simulation.configuration.sim.scene:
        return None
    from tools.sim.mujoco_world import MujocoWorld
    from tools.sim.scenery.tiles import scene_tiles

    world = simulation.rig.world
    assert isinstance(world, MujocoWorld)
    return scene_tiles(world.solids, cut_m=world.body.link_width_m).corners_m


def _filming(stack: ExitStack, simulation: Simulation, path: Path) -> Callable[[Tick], None]:
    if simulation.configuration.sim.world != "mujoco":
        raise InputError("--video films the MuJoCo world, not the planar one; use --world mujoco.")
    from tools.sim.mujoco_world import MujocoWorld
    from tools.sim.video import Video

    world = simulation.rig.world
    assert isinstance(world, MujocoWorld)
    video = stack.enter_context(Video(path, world))
    return lambda tick: video.capture(tick.inputs.time_s)


def _progress(stack: ExitStack, simulation: Simulation, fields: dict[str, Any]) -> Callable[[Tick], None]:
    ticks = round(longest_duration_s(fields) * simulation.configuration.settings.loop.rate_hz)
    bar: Any = stack.enter_context(
        click.progressbar(length=ticks, label="Simulating", file=sys.stderr, update_min_steps=50)
    )
    return lambda _tick: bar.update(1)


def _rows(trial: Trial, fields: dict[str, Any]) -> list[tuple[str, str]]:
    texts = figure_texts(trial.figures, trial.orders)
    if "speed_m_s" in texts and "speed_m_s" in fields:
        texts["speed_m_s"] += f" (asked for {fields['speed_m_s']:g})"
    rows = [("Result", f"{trial.reason.rstrip('.')} ({trial.track.times_s[-1]:.1f} s)")]
    if trial.path:
        rows += [
            ("Off the path", f"{trial.path.path_rms_m:.3f} m RMS"),
            ("From its end", f"{trial.path.path_end_m:.3f} m"),
        ]
    rows += [(WORDS[key][0], text) for key, text in texts.items()]
    rows += [("Fault", text) for text in trial.faults] + [("Warning", text) for text in trial.warnings]
    return [*rows, ("Simulated at", f"{trial.realtime_factor:.0f} times real time")]
