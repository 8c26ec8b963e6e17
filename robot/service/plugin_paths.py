"""Where the files are that plugins' settings name."""

import os
from pathlib import Path

from robot.core.catalogue import load_catalogue
from robot.core.plugin_files import named_files
from robot.settings.configuration import Configuration, Layer, naming_sources


def located(configuration: Configuration) -> Configuration:
    """With each path in a plugin's settings made absolute: from the file that gave it, or the plugin's folder."""
    settings = configuration.settings
    with naming_sources(configuration.layers):
        catalogue = load_catalogue(settings.plugins)
        named = named_files(catalogue.sections(settings))
    for key, path in named.items():
        giving = [layer for layer in configuration.layers if layer.values.get(key) is not None]
        layer = giving[-1] if giving else Layer(catalogue.source_of(key.rpartition(".")[0]), {})
        whole = (Path(layer.source).parent / os.path.expanduser(path)).absolute()  # noqa: PTH111  # Path's raises on ~nobody
        configuration = configuration.changed({key: str(whole)}, layer.source)
    return configuration
