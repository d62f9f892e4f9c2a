"""What the settings of every toolbox analysis have in common."""

from pathlib import Path

from .section import Section


class AnalysisSettings(Section):
    """Beside its options, it says what its analysis reads, so that a change there outdates the result."""

    enabled: bool

    @property
    def files(self) -> list[Path]:
        """The files that the settings name, alone or in a tuple."""
        values = [value if isinstance(value, tuple) else (value,) for _, value in self]
        return [value for several in values for value in several if isinstance(value, Path)]

    @property
    def reads_movie(self) -> bool:
        return False

    @property
    def reads_intervals(self) -> bool:
        return False
