"""Laying the settings together: defaults, a profile or file, calibration, saved tuning, then `--set`."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from drivers.trouble import Fault, Trouble
from robot.errors import InputError, SettingError
from robot.settings.calibration import CALIBRATION_FILE, Calibration, by_hand, load_calibration
from robot.settings.dotted_keys import flatten, with_changes
from robot.settings.paths import INSTALLED_CONFIG, Paths, find_paths
from robot.settings.sections import SETTINGS_FORMAT, Settings
from robot.settings.sim_section import SimSettings

PROFILES = Path(__file__).parents[2] / "config"
TUNING_FILE = "tuning.yaml"  # a settings file in the state folder, written by `tune save`


class Layer(msgspec.Struct, frozen=True):
    source: str
    values: dict[str, Any]  # by dotted key


class Configuration(msgspec.Struct, frozen=True):
    settings: Settings
    sim: SimSettings
    paths: Paths
    calibration: Calibration
    name: str | None  # of the profile or file
    stated: dict[str, Any]  # what that holds, by dotted key
    assigned: dict[str, Any]  # what `--set` gave
    layers: tuple[Layer, ...]

    def changed(self, changes: Mapping[str, Any], source: str = "--set") -> "Configuration":
        """A checked copy with these settings, `sim.` ones included, laid on top. The paths stay."""
        layers = (*self.layers, Layer(source, self.calibration.with_surface(dict(changes))))
        settings, sim = _lay(layers)
        return msgspec.structs.replace(self, settings=settings, sim=sim, layers=layers)

    @property
    def empty_file(self) -> Trouble | None:
        """A full disk or a power cut can leave an editor's file empty, and the defaults are another robot's."""
        if not self.name or self.stated:
            return None
        seen = f"{self.name} holds no setting, so the default robot is assumed"
        return Trouble(
            Fault.SETTINGS_EMPTY, "settings", seen, "Restore the file, or write `profile: planar` in it"
        )

    def overridden(self) -> list[str]:
        """A sentence for each setting of the user's file that calibration or saved tuning replaces."""
        return [
            f"{layer.source} replaces {key} of {self.name}."
            for layer in self.layers
            if Path(layer.source).parent == self.paths.state and Path(layer.source).name in _SAVED
            for key, value in layer.values.items()
            if self.stated.get(key, value) != value
        ]


_SAVED = (CALIBRATION_FILE, TUNING_FILE)


def load(
    config: str | None = None, sets: Sequence[str] | Mapping[str, Any] = (), *, serving: bool = False
) -> Configuration:
    """`sets` are the `key=value` texts of `--set`, or a script's settings."""
    source = "settings" if isinstance(sets, Mapping) else "--set"
    if not config and INSTALLED_CONFIG.exists():
        config = str(INSTALLED_CONFIG)
    path = _locate(config) if config else None
    written = read_layers(path) if path else []
    with naming_sources([Layer(source, {})]):
        given = flatten(sets) if isinstance(sets, Mapping) else parse_assignments(sets)
    assigned = _with_absolute_paths(given, Path())
    settings, _ = _lay([*written, Layer(source, assigned)])
    paths = find_paths(settings.paths, serving=serving)

    calibration = load_calibration(paths.state)
    measured = calibration.changes(settings.body)
    stated = {key: value for layer in written for key, value in layer.values.items()}
    if surface := stated.get("ground.surface") or calibration.surface:
        measured["ground.surface"] = surface
    tuning = paths.state / TUNING_FILE
    layers = [Layer(layer.source, by_hand(layer.values)) for layer in written]
    for layer in (
        Layer(str(paths.state / CALIBRATION_FILE), measured),
        *(read_layers(tuning) if tuning.exists() else []),
        Layer(source, assigned),
    ):
        # The calibration's layer repeats the file's choice of surface.
        with naming_sources([layer, *written] if layer.values is measured else [layer]):
            layers.append(Layer(layer.source, calibration.with_surface(layer.values)))
    name = str(path.absolute()) if path else None
    return Configuration(*_lay(layers), paths, calibration, name, stated, assigned, tuple(layers))


def parse_assignments(sets: Sequence[str]) -> dict[str, Any]:
    """Each `key=value` by dotted key. A later one wins."""
    values: dict[str, Any] = {}
    for assignment in sets:
        from robot.settings.yaml_file import parse_assignment  # late, as in `read_layers`

        key, value = parse_assignment(assignment)
        values |= flatten({key: value})
    return values


def read_layers(path: Path) -> list[Layer]:
    """A settings file, after the shipped profile that its `profile` key names, if any."""
    from robot.settings.yaml_file import read_yaml  # late: `status` and `estop` may have no YAML to read

    tree = read_yaml(path)
    if tree is None:
        return []
    if not isinstance(tree, dict):
        raise InputError(f"{path} must hold `key: value` lines, with a space after each colon.")
    take_format(tree, path, SETTINGS_FORMAT)
    profile = tree.pop("profile", None)
    if profile is not None and profile not in _profiles():
        raise InputError(f"{path}: profile: {profile!r} is not allowed; give one of {', '.join(_profiles())}")
    with naming_sources([Layer(str(path), {})]):
        layer = Layer(str(path), _with_absolute_paths(flatten(tree), path.parent))
    return [*(read_layers(_locate(profile)) if profile else []), layer]


def take_format(tree: dict[str, Any], path: Path, known: int) -> None:
    """Remove a file's `format`, which it need not give, and refuse any but this one."""
    version = tree.pop("format", None)
    if version not in (None, known, str(known)):
        raise InputError(f"{path}: format: this snakebot reads format {known}, not {version!r}; upgrade it.")


@contextmanager
def naming_sources(layers: Sequence[Layer]) -> Iterator[None]:
    """Put the file or option that a wrong setting came from in front of its error."""
    try:
        yield
    except SettingError as error:
        raise InputError(f"{_source(error, layers)}: {error}") from None


def _source(error: SettingError, layers: Sequence[Layer]) -> str:
    """The last layer that gave the key. One layer with no values stands for a source that is being read."""
    if len(layers) == 1 and not layers[0].values:
        return layers[0].source
    wrong = _parts(error.key)
    given: list[tuple[list[str], object, str]] = [
        (_parts(key), value, layer.source) for layer in layers for key, value in layer.values.items()
    ]
    for parts, value, source in reversed(given):
        is_empty_section = value is None and len(parts) < len(wrong)
        if parts[: len(wrong)] == wrong[: len(parts)] and not is_empty_section:
            return source
    words = re.findall(r"\w+", str(error))
    for parts, _, source in reversed(given):  # a default may be at odds with a neighbour that was given
        if parts[:-1] == wrong[:-1] and parts[-1] in words:
            return f"the defaults, with {'.'.join(parts)} from {source}"
    return "the defaults"


def _parts(key: str) -> list[str]:
    return re.findall(r"[^.\[\]]+", key)


def _profiles() -> list[str]:
    return sorted(path.stem for path in PROFILES.glob("*.yaml"))


def _locate(config: str) -> Path:
    if config in _profiles():
        return PROFILES / f"{config}.yaml"
    if not Path(config).exists():
        raise InputError(f"{config} is neither a file nor a shipped profile ({', '.join(_profiles())}).")
    return Path(config)


def _with_absolute_paths(values: dict[str, Any], folder: Path) -> dict[str, Any]:
    def absolute(name: Any) -> Any:
        if not (isinstance(name, str) and name):
            return name
        return str((folder / os.path.expanduser(name)).absolute())  # noqa: PTH111  # Path's raises on ~nobody

    values = {
        key: absolute(value) if key.startswith("paths.") or key == "camera.tags" else value
        for key, value in values.items()
    }
    if isinstance(scene := values.get("sim.scene"), str) and Path(scene).suffix:  # not a shipped one's name
        values["sim.scene"] = absolute(scene)
    if "plugins" in values:
        plugins = values["plugins"] or []
        values["plugins"] = [
            absolute(name) for name in (plugins if isinstance(plugins, list | tuple) else [plugins])
        ]
    return values


def _lay(layers: Sequence[Layer]) -> tuple[Settings, SimSettings]:
    values: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.values.items():
            values.pop(key, None)  # so that a whole list replaces earlier changes to its items
            values[key] = value
    if values.get("sim") is None:
        values.pop("sim", None)
    world = {key.removeprefix("sim."): values.pop(key) for key in list(values) if key.startswith("sim.")}
    with naming_sources(layers):
        return with_changes(Settings(), values), with_changes(SimSettings(), world, "sim.")
