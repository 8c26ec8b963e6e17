"""Keeping users' text harmless."""


def printable(text: str) -> str:
    """The text, such as a label, without anything that a terminal would obey."""
    return "".join(character if character.isprintable() else " " for character in text)
