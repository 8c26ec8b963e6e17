"""`snakebot calibrate joints`."""

from collections.abc import Sequence
from typing import Any

import click

from drivers.st3035.registers import STEPS_PER_TURN
from drivers.st3035.release import release
from drivers.st3035.troubles import torque_stuck
from drivers.trouble import DeviceError
from robot.errors import InputError
from robot.service.signals import uninterrupted
from robot.settings.configuration import Configuration
from robot.settings.sections import Joint
from tools.bringup.bus_access import mock_option, open_bus
from tools.bringup.centring import centred, save_offset
from tools.bringup.joint_survey import WIDEST_LIMIT_DEG, JointSurvey
from tools.bringup.owner import attending
from tools.bringup.saving import save_part, saved_note
from tools.bringup.scan import read_sound_table
from tools.cli.options import Number, configured, json_option
from tools.cli.printing import print_json, print_table

_SIGNS = {"+": 1, "+1": 1, "1": 1, "-": -1, "-1": -1}


@click.command("joints")
@click.option("--no-prompt", is_flag=True, help="It lies straight now: measure only the zeros.")
@click.option("--signs", metavar="LIST", help="1 or -1 for each joint, in place of finding them.")
@click.option("--axes", metavar="LIST", help="yaw or pitch for each joint, likewise.")
@click.option("--limits", metavar="LIST", help="Degrees of travel to either side for each joint, likewise.")
@mock_option
@json_option
@configured
def command(
    configuration: Configuration,
    no_prompt: bool,
    signs: str | None,
    axes: str | None,
    limits: str | None,
    mock: bool,
    as_json: bool,
) -> None:
    """Find each joint's axis, range, zero and sign while you bend the limp robot. No servo is driven.

    A servo whose count would wrap within its travel gets an offset, saved in its EEPROM. A list runs from head
    to tail, and one or two values are repeated along the body. With --no-prompt, what no list gives is kept
    from the settings. With --mock, the mock robot is bent for you.

    \b
    Examples:
      snakebot calibrate joints
      snakebot calibrate joints --axes yaw,pitch --limits 80      # finds zeros and signs only
      snakebot calibrate joints --no-prompt --signs 1,-1,1,1,-1,1,1,1,-1
    """
    believed = configuration.settings.body.joints
    ids, count = configuration.settings.body.ids, len(believed)
    found_signs = [_SIGNS[each] for each in _listed("--signs", signs, click.Choice(list(_SIGNS)), count)]
    found_axes = _listed("--axes", axes, click.Choice(["yaw", "pitch"], case_sensitive=False), count)
    found_limits = _listed("--limits", limits, Number(1, WIDEST_LIMIT_DEG), count)

    with open_bus(configuration, mock) as bus, attending(configuration, mock and not no_prompt) as owner:
        stuck = release(bus.port, bus.clock, ids)
        tables = [read_sound_table(bus, servo_id) for servo_id in ids]
        if stuck:
            raise DeviceError(torque_stuck(stuck[0]))
        survey = JointSurvey(bus, ids, owner)
        if no_prompt:
            survey.take_zeros()
            found_signs = found_signs or [joint.sign for joint in believed]
            found_axes = found_axes or [joint.axis for joint in believed]
            found_limits = found_limits or [joint.limit_deg for joint in believed]
        else:
            owner.tell("Joints count from 1 at the head. Nothing is saved until the end.")
            seen_axes = [] if found_axes and found_limits else survey.find_axes()
            found_axes = found_axes or seen_axes
            survey.lay_straight()
            found_signs = found_signs or [survey.find_sign(*each) for each in enumerate(found_axes)]
            found_limits = found_limits or survey.find_limits_deg()

        rows = zip(ids, found_axes, found_signs, survey.zeros, found_limits, tables, strict=True)
        joints = tuple(
            centred(Joint(servo_id, axis, sign, round(zero) % STEPS_PER_TURN, limit_deg), table)
            for servo_id, axis, sign, zero, limit_deg, table in rows
        )
        with uninterrupted():
            path = save_part(configuration, joints=joints)
            for joint, before in zip(joints, believed, strict=True):
                assert joint.offset is not None
                save_offset(bus, joint.id, joint.offset, before.offset)

    if "body.joints" in configuration.assigned:
        click.echo("Note: `--set body.joints` hides this calibration. List the joints in a file.", err=True)
    if as_json:
        print_json({"joints": joints, "file": path})
        return
    _show(joints, believed)
    click.echo(saved_note(path))


def _listed(option: str, text: str | None, kind: "click.ParamType[Any]", count: int) -> list[Any]:
    """One value for each joint, or none if the option was not given."""
    if text is None:
        return []
    try:
        values = [kind.convert(word.strip(), None, None) for word in text.split(",")]
    except click.BadParameter as error:
        raise InputError(f"{option}: {error.message}") from None
    if len(values) not in (1, 2, count):
        raise InputError(f"{option} lists {len(values)} values. Give {count}, or one or two to repeat.")
    return (values * count)[:count]


def _show(joints: Sequence[Joint], believed: Sequence[Joint]) -> None:
    print_table(
        (
            (
                number,
                joint.id,
                joint.axis,
                f"{joint.sign:+d}",
                joint.zero,
                f"{joint.limit_deg:g}°",
                joint.offset,
            )
            for number, joint in enumerate(joints, 1)
        ),
        ("joint", "id", "axis", "sign", "zero", "limit", "offset"),
    )
    if any(new.limit_deg > old.limit_deg for new, old in zip(joints, believed, strict=True)):
        click.echo("Where `limit_deg` in your settings is lower, that still holds.")
