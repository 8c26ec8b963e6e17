"""The building blocks of typed settings. Free of numpy, so that `status` and `estop` start quickly."""

import msgspec


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A group of settings. Give every field a default and an `Annotated[..., within(...)]` or `about(...)`."""


def within(lowest: float, highest: float, description: str) -> msgspec.Meta:
    """The inclusive range of a number, and its line in the settings reference."""
    return msgspec.Meta(ge=lowest, le=highest, description=description)


def about(description: str) -> msgspec.Meta:
    """A setting's line in the settings reference."""
    return msgspec.Meta(description=description)
