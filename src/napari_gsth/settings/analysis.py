"""What the settings of every toolbox analysis have in common."""

from .section import Section


class AnalysisSettings(Section):
    """Beside its options, it says what its analysis reads apart from the traces and its `named_files`."""

    enabled: bool

    @property
    def reads_movie(self) -> bool:
        return False

    @property
    def reads_intervals(self) -> bool:
        return False
