"""Writes the two reference pages from the settings' types and the commands' help: `python -m tools.cli.manual`."""

import inspect
import typing
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import msgspec

from robot.core.catalogue import load_catalogue
from robot.core.tuning import is_tunable
from robot.settings.dotted_keys import describe
from robot.settings.sections import Joint, Settings
from robot.settings.sim_section import SimSettings
from robot.settings.yaml_file import MOST_BYTES, MOST_DEPTH, MOST_VALUES
from tools.cli import snakebot

DOCS = Path(__file__).parents[2] / "docs" / "reference"
GENERATED = "<!-- Written by `python -m tools.cli.manual`. Change the source, not this page. -->"

SETTINGS_INTRODUCTION = f"""# Settings

{GENERATED}

Settings come from four sources. Each overrides those before it, so it need hold only what differs:

1. The defaults below, which are the [profile](../glossary.md#profile) `planar`.
2. Your settings file. That is `--config FILE`, or else `SNAKEBOT_CONFIG`, or else `/etc/snakebot/config.yaml`
   if it exists. In place of a YAML file you may name a shipped profile, `planar`, `orthogonal` or `paper`. A file may
   also start from one, as below.
3. What `calibrate` measured, and then what `tune save` kept. Both are in the state folder, and `run` and `sim`
   say when they replace a key of your file. The joints' calibration applies only to the same set of servo ids.
4. Each `--set key=value`. An item of a list counts from 0: `--set body.joints.2.sign=-1`.

```yaml
profile: orthogonal
bus: {{port: /dev/ttyACM0}}
imu: {{model: mpu6050, address: 0x68}}
gaits:
  serpentine: {{amplitude_deg: 40}}
```

An unknown or repeated key, NaN or a value out of range stops start-up, and the error names the file and the
key. Paths are relative to the file. A file is UTF-8, and may have up to {MOST_BYTES:,} bytes,
{MOST_VALUES:,} values and {MOST_DEPTH} levels.

Keys marked *live* can change while the service runs, by `tune set` or for one `drive`. A drive that gives a
different value for any other key is refused.

Unless you set `paths`, the firmware keeps its files in these places:

| Path | In the installed service, and for its group | Otherwise |
|---|---|---|
| `paths.state` | `/var/lib/snakebot` | `~/.local/state/snakebot` |
| `paths.logs` | `/var/log/snakebot` | `~/.local/state/snakebot/logs` |
| `paths.socket` | `/run/snakebot/snakebot.sock` | `$XDG_RUNTIME_DIR/snakebot/`, else beside the state |
"""

COMMANDS_INTRODUCTION = f"""# Commands

{GENERATED}

Every command takes `--config FILE` and `--set KEY=VALUE` after its name (see [settings](settings.md)), and
`--help`. The exit status is 0 when done, 1 when the robot or the run failed, and 2 for bad usage or input.
`--json` prints one object on standard output and nothing else there; on an early failure it is `{{"error": …}}`.

The installer sets up shell completion. Elsewhere, put `eval "$(_SNAKEBOT_COMPLETE=bash_source snakebot)"` in
`~/.bashrc`, or use `zsh_source` or `fish_source`.
"""


def settings_page() -> str:
    sections: dict[str, type] = {"": Settings}
    sections |= {name: kind for name, kind in typing.get_type_hints(Settings).items() if _is_section(kind)}
    sections |= {f"gaits.{name}": gait.settings_type for name, gait in load_catalogue(()).gaits.items()}
    sections["sim"] = SimSettings
    parts = [SETTINGS_INTRODUCTION]
    for name, kind in sections.items():
        if rows := list(_setting_rows(kind, name)):
            header = "| Key | Default | Allowed | Meaning |\n|---|---|---|---|\n"
            parts.append(f"## {name or 'At the top'}\n\n{header}" + "".join(rows))
    return "\n".join(parts)


def commands_page() -> str:
    return "\n".join([COMMANDS_INTRODUCTION, *map(_command_section, leaf_commands())])


def leaf_commands(context: click.Context | None = None) -> Iterator[click.Context]:
    # With its own settings, since click keeps the help option that it first makes for a command.
    context = context or click.Context(snakebot, info_name="snakebot", **snakebot.context_settings)
    if not isinstance(context.command, click.Group):
        yield context
        return
    for name in context.command.list_commands(context):
        if command := context.command.get_command(context, name):
            yield from leaf_commands(click.Context(command, info_name=name, parent=context))


def _is_section(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, msgspec.Struct)


def _setting_rows(kind: type, section: str) -> Iterator[str]:
    for field in msgspec.structs.fields(kind):
        key = f"{section}.{field.name}".lstrip(".")
        if _is_section(field.type):
            yield from _setting_rows(field.type, key) if section else ()
            continue
        allowed, meaning = describe(field.type)
        default = (
            "" if field.default in (None, msgspec.NODEFAULT) else msgspec.json.encode(field.default).decode()
        )
        live = " *live*" if is_tunable(key) else ""
        if key == "body.joints":
            yield f"| `{key}` | ids 1 to 9 | a list | {meaning} |\n"
            yield from _setting_rows(Joint, "body.joints.N")
        else:
            yield f"| `{key}`{live} | {default.strip(chr(34))} | {allowed} | {meaning} |\n"


def _command_section(context: click.Context) -> str:
    command = context.command
    words, _, examples = inspect.cleandoc(command.help or "").partition("\b\n")
    usage = " ".join([context.command_path, *command.collect_usage_pieces(context)[1:]])
    records = [parameter.get_help_record(context) for parameter in command.params]
    rows = [
        f"| `{names.replace('|', ', ')}` | {meaning.replace('|', ', ')} |\n"
        for names, meaning in filter(None, records)
        if meaning and not names.startswith(("--config", "--set "))
    ]
    table = "| Option | Meaning |\n|---|---|\n" + "".join(rows) + "\n" if rows else ""
    shown = examples.replace("\b\n", "").strip()
    return f"## {usage}\n\n{words.strip()}\n\n{table}```text\n{shown}\n```\n"


PAGES = {"settings.md": settings_page, "commands.md": commands_page}

if __name__ == "__main__":
    for page, write in PAGES.items():
        (DOCS / page).write_text(write())
