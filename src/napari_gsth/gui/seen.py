"""How a view knows which of its parts need redrawing."""


class Seen:
    def __init__(self) -> None:
        self._last: dict[str, tuple[object, ...]] = {}

    def changed(self, part: str, *inputs: object) -> bool:
        """Whether the part's inputs differ from last time. Arrays and results are compared by identity."""
        last, self._last[part] = self._last.get(part), inputs
        return last is None or not all(map(_same, last, inputs))


def _same(old: object, new: object) -> bool:
    return old is new or (
        isinstance(old, str | int | float | tuple) and type(old) is type(new) and old == new
    )
