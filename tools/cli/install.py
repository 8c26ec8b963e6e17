"""`snakebot install`."""

import os
import pwd
import stat
import sysconfig
from pathlib import Path

import click

import tools
from robot.errors import InputError
from robot.settings.configuration import load
from robot.settings.paths import INSTALLED_CONFIG
from tools.cli.options import configuration_options
from tools.common.warning import warn
from tools.install import steps
from tools.install.first_config import first_config
from tools.install.system import System


@click.command()
@click.option("--dry-run", is_flag=True, help="Say what would be done, and do nothing.")
@click.option(
    "--root",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    default="/",
    metavar="DIR",
    help="Put the files under this folder, such as a mounted SD card, and run nothing.",
)
@click.option(
    "--user",
    "owner",
    envvar="SUDO_USER",
    metavar="NAME",
    help="Who may use the robot without sudo. Left out: whoever ran sudo.",
)
@click.option("--uninstall", is_flag=True, help="Remove the service. Settings, calibration and logs stay.")
@configuration_options
def command(
    dry_run: bool, root: Path, owner: str | None, uninstall: bool, config: str | None, sets: tuple[str, ...]
) -> None:
    """Set this Raspberry Pi up to start the firmware at boot.

    It is safe to repeat. --config and --set go into the first /etc/snakebot/config.yaml; one that
    exists is never changed. On a fresh Pi, run install-pi.sh, which calls this.

    \b
    Examples:
      snakebot install --dry-run
      sudo snakebot install --config orthogonal --set imu.model=mpu6050
      sudo snakebot install --uninstall
    """
    system = System(root, running=root == Path("/"), dry_run=dry_run, say=click.echo)
    for_real = system.running and not dry_run
    if for_real and os.geteuid() != 0:
        raise InputError("This changes the system, so run it with sudo. --dry-run shows what it would do.")
    if for_real and not Path("/run/systemd/system").is_dir():
        raise InputError("systemd is not running here. To prepare an image, give --root and its folder.")
    if uninstall:
        steps.uninstall(system)
        kept = [str(system.locate(path)) for path in steps.KEPT if system.has(path)]
        if kept:
            click.echo(f"Yours to keep or delete: {', '.join(kept)}.")
        return

    program = Path(sysconfig.get_path("scripts")) / "snakebot"
    if obstacle := _why_unreachable(program):
        if for_real:
            raise InputError(obstacle)
        warn(obstacle)
    if system.running and owner and owner not in {user.pw_name for user in pwd.getpwall()}:
        raise InputError(f"--user: there is no user called {owner!r} on this machine.")
    text = first_config(load(config or "planar", sets))
    if system.has(INSTALLED_CONFIG):
        unused = ", so --config and --set were not applied: edit it instead" if config or sets else ""
        click.echo(f"keep {system.locate(INSTALLED_CONFIG)} as it is{unused}")

    umask = os.umask(0o022)  # whatever root's is, the service's user must be able to read these files
    try:
        steps.install(system, program, text, owner, click.get_current_context().find_root().command)
    finally:
        os.umask(umask)
    click.echo(_next_step(system, owner))


def _why_unreachable(program: Path) -> str | None:
    """The service has a user of its own, to whom a home folder is closed."""
    remedy = "Use install-pi.sh, which installs the firmware under /opt."
    if not program.exists():
        return f"There is no {program} for the service to start. {remedy}"
    for path in (program.resolve(), Path(tools.__file__).resolve()):
        for folder in path.parents:
            if not folder.stat().st_mode & stat.S_IXOTH:
                return f"The service's user could not reach {path}, since {folder} is private. {remedy}"
    return None


def _next_step(system: System, owner: str | None) -> str:
    if system.dry_run:
        return "Nothing was changed."
    if not system.running:
        return "The files are in place. Once that system has booted, run `sudo snakebot install` on it."
    if not owner:
        return "The service is running. To use it without sudo, repeat this with --user and your name."
    return "The service is running. Log in again, for your new groups to count, then run `snakebot doctor`."
