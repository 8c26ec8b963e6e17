"""From a message's plain data to the classes of the user's ROS."""

import importlib
import re
from functools import cache
from typing import Any

from tools.ros.topics import Fields


@cache
def ros_type(kind: str) -> Any:
    """Such as sensor_msgs/msg/Imu. Raises ImportError if that package is not installed."""
    package, _, name = kind.rpartition("/")
    return getattr(importlib.import_module(package.replace("/", ".")), name)


def filled(message: Any, fields: Fields) -> Any:
    for name, value in fields.items():
        if isinstance(value, dict):
            filled(getattr(message, name), value)
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            kind = re.sub(r"sequence<(\w+)/(\w+)>", r"\1/msg/\2", message.get_fields_and_field_types()[name])
            setattr(message, name, [filled(ros_type(kind)(), each) for each in value])
        else:
            setattr(message, name, value)
    return message
