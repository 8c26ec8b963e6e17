"""The files that a job's settings name, and the copies of them that a worker uses."""

import io
import os
import pickle
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import msgspec
from mcap.reader import NonSeekingReader

from robot.core.catalogue import load_catalogue
from robot.core.plugin_files import named_files
from robot.recorder.writer import TopicWriter
from robot.service.plugin_paths import located
from robot.settings.configuration import Configuration

COPIES_PREFIX = "snakebot-copies-"

Names = dict[str, str | list[str]]  # of files, by the setting that gives them


def pack(job: object) -> tuple[bytes, list[Path]]:
    """The job pickled, and the files that any configuration in it needs."""
    paths: list[Path] = []

    class Packer(pickle.Pickler):
        def persistent_id(self, value: Any) -> Any:
            if not isinstance(value, Configuration):
                return None
            value = located(value)
            names = _file_names(value)
            for named in names.values():
                paths.extend(Path(name) for name in ([named] if isinstance(named, str) else named))
            if str(scene := names.get("sim.scene", "")).lower().endswith((".xml", ".mjcf")):
                paths.extend(_mjcf_parts(Path(str(scene))))
            return pickle.dumps((value, names))

    Packer(stream := io.BytesIO()).dump(job)
    return stream.getvalue(), paths


def unpack(packed: bytes, folder: Path) -> Any:
    """The job, with each configuration turned to the copies in `folder`."""

    class Unpacker(pickle.Unpickler):
        def persistent_load(self, packed_configuration: bytes) -> Configuration:
            loaded: tuple[Configuration, Names] = pickle.loads(packed_configuration)
            configuration, names = loaded
            copies = _renamed(names, lambda name: str(copy_of(name, folder)))
            return configuration.changed(copies, str(folder)) if copies else configuration

    return Unpacker(io.BytesIO(packed)).load()


def copy_of(name: str, folder: Path) -> Path:
    """The copies lie as the originals do, so that one may name another by a relative path."""
    return folder / os.path.normpath(name).lstrip("/")


def copies_folder(configuration: Configuration) -> str:
    """What a worker has put before each file's name, or nothing. Logs and messages are to be rid of it."""
    sources = (layer.source for layer in configuration.layers)
    return next((source for source in sources if Path(source).name.startswith(COPIES_PREFIX)), "")


def log_without(log: bytes, folder: str) -> bytes:
    """So that it replays at home."""
    if not (log and folder):
        return log
    writer, spelt = TopicWriter(stream := io.BytesIO()), msgspec.json.encode(folder)[1:-1]
    for _, channel, message in NonSeekingReader(io.BytesIO(log)).iter_messages(log_time_order=False):
        writer.add(channel.topic, message.log_time / 1e9, message.data.replace(spelt, b""))
    writer.finish()
    return stream.getvalue()


def _renamed(names: Names, rename: Callable[[str], str]) -> Names:
    return {
        key: rename(named) if isinstance(named, str) else list(map(rename, named))
        for key, named in names.items()
    }


def _file_names(configuration: Configuration) -> Names:
    settings, scene = configuration.settings, configuration.sim.scene
    sections = load_catalogue(settings.plugins).sections(settings)
    names: Names = {key: str(path) for key, path in named_files(sections).items()}
    if settings.plugins:
        names["plugins"] = list(settings.plugins)
    if settings.camera.tags:
        names["camera.tags"] = settings.camera.tags
    if isinstance(scene, str) and Path(scene).suffix:  # and not a shipped one's name
        names["sim.scene"] = scene
    return _renamed(names, lambda name: str(Path(name).absolute()))


def _mjcf_parts(scene: Path) -> Iterator[Path]:
    """Its includes and assets, wherever MuJoCo might look. What is wrong with them is for the trial to say."""
    documents, folders, names = [scene], {scene.parent}, set()
    for document in documents:
        try:
            elements = list(ElementTree.parse(document).iter())
        except (OSError, ElementTree.ParseError):
            continue
        for element in elements:
            for key, value in element.items():
                if key in ("assetdir", "meshdir", "texturedir"):
                    folders.add(scene.parent / value)
                elif key.startswith("file"):
                    names.add(value)
            if element.tag == "include":
                for folder in (scene.parent, document.parent):
                    included = folder / element.get("file", "")
                    if included.is_file() and not any(map(included.samefile, documents)):
                        documents.append(included)
                        folders.add(included.parent)
    return (folder / name for folder in folders for name in names if (folder / name).is_file())
