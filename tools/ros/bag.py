"""A log as a ROS 2 bag, a tick at a time, with no ROS installed."""

import tempfile
from pathlib import Path
from typing import Any, Final

import numpy as np

from robot.errors import InputError
from tools.common.extras import missing_extra
from tools.common.output import writing
from tools.logs.reader import Log
from tools.ros.conversion import Converter
from tools.ros.log_moments import log_moments
from tools.ros.settings import robot_settings
from tools.ros.topics import Fields, Messages, Topic

try:
    from rosbags import interfaces
    from rosbags.rosbag2 import StoragePlugin, Writer
    from rosbags.typesys import Stores, get_typestore
except ImportError as error:
    raise missing_extra("A bag", "ros", error) from None

BAG_VERSION: Final = 8  # the oldest that rosbags writes
_UNSET = interfaces.QosTime(0, 0)
LATCHED = interfaces.Qos(
    history=interfaces.QosHistory.KEEP_LAST,
    depth=1,
    reliability=interfaces.QosReliability.RELIABLE,
    durability=interfaces.QosDurability.TRANSIENT_LOCAL,
    deadline=_UNSET,
    lifespan=_UNSET,
    liveliness=interfaces.QosLiveliness.AUTOMATIC,
    liveliness_lease_duration=_UNSET,
    avoid_ros_namespace_conventions=False,
)


def export_bag(log: Log, folder: Path) -> int:
    """Returns the number of ticks. The folder appears only once it is whole."""
    with writing(folder):
        if folder.exists() or folder.is_symlink():
            raise InputError(
                f"{folder} exists already, and a bag never replaces anything; name a new folder."
            )
        with tempfile.TemporaryDirectory(prefix=".bag-", dir=folder.parent) as scratch:
            bag = Path(scratch, folder.name)  # its files are named after it
            with Writer(bag, version=BAG_VERSION, storage_plugin=StoragePlugin.MCAP) as writer:
                ticks = _write_ticks(log, _BagTopics(writer))
            bag.rename(folder)
    return ticks


class _BagTopics:
    def __init__(self, writer: Any) -> None:
        self._writer = writer
        self._types: Any = get_typestore(Stores.ROS2_JAZZY)
        self._connections: dict[Topic, Any] = {}

    def write(self, messages: Messages, stamp_ns: int) -> None:
        for topic, fields in messages:
            if topic not in self._connections:
                self._connections[topic] = self._writer.add_connection(
                    f"/{topic.name.lstrip('/')}",
                    topic.kind,
                    typestore=self._types,
                    offered_qos_profiles=[LATCHED] if topic.latched else [],
                )
            data = self._types.serialize_cdr(self._message(topic.kind, fields), topic.kind)
            self._writer.write(self._connections[topic], stamp_ns, data)

    def _message(self, kind: str, fields: Fields) -> Any:
        """rosbags has no defaults. In our topics, only lists of numbers are ever left out."""
        values = {}
        for name, (node, detail) in self._types.fielddefs[kind][1]:
            value = fields.get(name, [])
            if node == interfaces.Nodetype.NAME:
                value = self._message(detail, value)
            elif node != interfaces.Nodetype.BASE:
                (item_node, item), length = detail
                if item_node == interfaces.Nodetype.NAME:
                    value = [self._message(item, each) for each in value]
                elif item[0] != "string":
                    value = np.array(value or [0] * length, dtype=item[0])
            values[name] = value
        return self._types.types[kind](**values)


def _write_ticks(log: Log, bag: _BagTopics) -> int:
    try:
        settings = robot_settings(log.context.settings)
    except InputError as error:
        raise InputError(f"{log.path}: this version cannot read the settings in it ({error}).") from None
    converter, ticks = Converter(settings), 0
    for ticks, moment in enumerate(log_moments(log, settings), 1):
        stamp_ns = round(moment.time_s * 1e9)
        if ticks == 1:
            bag.write(converter.opening(stamp_ns), stamp_ns)
        bag.write(converter.messages(moment, stamp_ns), stamp_ns)
    if not ticks:
        raise InputError(f"{log.path} holds no ticks, so there is nothing to put in a bag.")
    return ticks
