"""The settings of the optional analyses."""

from .section import Section


class ToolboxSettings(Section):
    pass
