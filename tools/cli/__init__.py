"""The `snakebot` command."""

import gc
import os
import sys

import click

from drivers.trouble import DeviceError
from robot.errors import InputError, RunError
from robot.service.signals import interruptible
from tools.cli.lazy import LazyGroup

COMMANDS = {
    "sim": "sim:command",
    "run": "run:command",
    "drive": "drive:command",
    "pose": "drive:pose",
    "stop": "halt:stop",
    "relax": "halt:relax",
    "estop": "halt:estop",
    "reset": "halt:reset",
    "zero": "halt:zero",
    "status": "status:command",
    "monitor": "monitor:command",
    "gaits": "gaits:command",
    "camera": "camera:command",
    "lamp": "lamp:command",
    "log": "log:command",
    "tags": "tags:command",
    "track": "track:command",
    "describe": "describe:command",
    "ros": "ros:command",
    "reproduce": "reproduce:command",
    "tune": "tune:command",
    "experiment": "experiment:command",
    "results": "results:command",
    "doctor": "doctor:command",
    "calibrate": "calibrate:command",
    "bench": "bench:command",
    "servo": "servo:command",
    "install": "install:command",
    "mockbus": "mockbus:command",
    "mock": "mock:command",
}


@click.group(
    cls=LazyGroup,
    places=COMMANDS,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="snakebot")
def snakebot() -> None:
    """Firmware for snake robots made of Feetech bus servos.

    \b
    Examples:
      snakebot sim --heading 45 --speed 0.05 --for 60
      snakebot run --mock          # then, in another terminal:
      snakebot drive --heading 45 --speed 0.05
    """


def main() -> None:
    # The matrices are tiny: more threads only spin, and take a core from the loop.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        with interruptible():
            sys.exit(snakebot.main(prog_name="snakebot", standalone_mode=False))
    except click.ClickException as error:
        error.show()
        _fail(error.format_message(), error.exit_code, shown=True)
    except InputError as error:
        _fail(str(error), 2)
    except (RunError, DeviceError) as error:
        _fail(str(error), 1)
    except OSError as error:
        # Even asking whether a file exists raises, if its folder is private or its name too long.
        if error.filename is None:
            raise
        _fail(f"Cannot use {error.filename}: {error.strerror}.", 2)
    except (click.Abort, KeyboardInterrupt):
        _fail("Interrupted.", 1)
    finally:
        gc.freeze()  # or leaving would take a tenth of all the time that `estop` has


def _fail(message: str, status: int, *, shown: bool = False) -> None:
    from tools.cli.printing import print_json_error

    if not shown:
        click.echo(f"Error: {message}", err=True)
    if "--json" in sys.argv:
        print_json_error(message)
    sys.exit(status)
