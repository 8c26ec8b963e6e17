"""Building XML, with numbers written as both formats take them."""

from collections.abc import Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from tools.sim.mujoco_scene import numbers

Value = str | float | Sequence[float]


def add(parent: Element, tag: str, /, **attributes: Value) -> Element:
    return amend(ElementTree.SubElement(parent, tag), **attributes)


def amend(element: Element, /, **attributes: Value) -> Element:
    for name, value in attributes.items():
        element.set(name, value if isinstance(value, str) else numbers(value))
    return element


def document(root: Element) -> str:
    """It declares no encoding, since some of ROS's parsers refuse a string that does."""
    ElementTree.indent(root)
    return f'<?xml version="1.0"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'
