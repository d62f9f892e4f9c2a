"""Forms made from the settings model: its titles, descriptions, choices and limits."""

from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

from magicgui.widgets import CheckBox, ComboBox, FileEdit, LineEdit
from pydantic.fields import FieldInfo
from qtpy.QtCore import Qt, Signal
from qtpy.QtWidgets import QWidget

from ..errors import InputError
from ..settings import Settings
from .controls import Fold, Message, column, form_rows, tip
from .setting_names import all_fields, is_section

Editor = CheckBox | ComboBox | FileEdit | LineEdit


class SettingsForm(QWidget):
    """Controls for the named sections or single settings, such as "cells", "seed" or "input.frame_rate".

    Advanced settings are folded away. Settings that have no control here pass through unchanged.
    """

    changed = Signal(object)
    """Sends the whole `Settings` after each valid edit."""

    def __init__(self, *names: str, without: Collection[str] = ()) -> None:
        super().__init__()
        self._settings = Settings()
        self._shown: dict[str, Any] = {}
        self._showing = False
        self.editors: dict[str, Editor] = {}
        self.message = Message()
        fields = [
            (name, field)
            for name, field in all_fields()
            if name not in without and any(f"{name}.".startswith(f"{wanted}.") for wanted in names)
        ]
        column(*self._parts(fields), self.message, parent=self)
        self.show_settings(self._settings)

    def settings(self) -> Settings:
        """The settings as typed, even in a box that still has the cursor. A wrong one is an InputError."""
        typed = {name: editor.value for name, editor in self.editors.items()}
        changes = {name: value for name, value in typed.items() if value != self._shown[name]}
        if changes:
            defaults = Settings().flat()
            blank = {name: defaults[name] for name, value in changes.items() if value in ("", None)}
            self.show_settings(self._settings.updated_flat(changes | blank).anchored(Path.cwd()))
            self.changed.emit(self._settings)
        return self._settings

    def show_settings(self, settings: Settings) -> None:
        """Fill the controls, without sending `changed`."""
        self._settings, values, self._showing = settings, settings.flat(), True
        for name, editor in self.editors.items():
            editor.value = _as_text(values[name]) if isinstance(editor, LineEdit) else values[name]
            self._shown[name] = editor.value
        self._showing = False
        self.message.say("")

    def follow(self, settings: Settings) -> None:
        """Take settings that were changed elsewhere, without disturbing text that is being typed."""
        old, new = self._settings.flat(), settings.flat()
        if any(old[name] != new[name] for name in self.editors):
            self.show_settings(settings)
        self._settings = settings

    def unfold(self) -> None:
        for fold in self.findChildren(Fold):
            fold.set_open(True)

    def _commit(self) -> None:
        if not self._showing:
            try:
                self.settings()
                self.message.say("")
            except InputError as error:
                self.message.refuse(error)

    def _parts(self, fields: list[tuple[str, FieldInfo]]) -> Iterator[QWidget]:
        """The plain rows, then the advanced ones, then a fold for each section within a section."""
        leaves = [(name, field) for name, field in fields if not is_section(field)]
        inner = [(name, field) for name, field in fields if is_section(field) and "." in name]
        yield from self._rows([leaf for leaf in leaves if leaf[0].count(".") < 2])
        for name, field in inner:
            rows = self._rows([leaf for leaf in leaves if leaf[0].startswith(f"{name}.")])
            title = field.title or name.rpartition(".")[2].capitalize()
            fold = Fold(title, field.description or title, *rows, quiet=True)
            if (switch := self.editors.get(f"{name}.enabled")) is not None:
                switch.changed.connect(partial(_mark_switched, fold))
                _mark_switched(fold, bool(switch.value))
            yield fold

    def _rows(self, fields: list[tuple[str, FieldInfo]]) -> Iterator[QWidget]:
        advanced = [pair for pair in fields if _is_advanced(pair[1])]
        if plain := [pair for pair in fields if not _is_advanced(pair[1])]:
            yield self._grid(plain)
        if advanced:
            yield Fold("Advanced", "Settings that seldom need changing.", self._grid(advanced), quiet=True)

    def _grid(self, fields: list[tuple[str, FieldInfo]]) -> QWidget:
        for name, field in fields:
            self.editors[name] = editor = self._editor(field)
            for widget in (editor.native, *editor.native.findChildren(QWidget)):
                widget.setToolTip(tip(field.description or ""))
        return form_rows([(field.title or name, self.editors[name].native) for name, field in fields])

    def _editor(self, field: FieldInfo) -> Editor:
        kinds = _kinds(field.annotation)
        choices = [choice for kind in kinds if get_origin(kind) is Literal for choice in get_args(kind)]
        editor: Editor
        if kinds == [bool]:
            editor = CheckBox()
        elif choices:
            automatic = [("automatic", None)] if type(None) in kinds else []
            editor = ComboBox(choices=automatic + [(str(choice), choice) for choice in choices])
            editor.native.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
            # Scrolling through the dock must not change a setting that passes under the mouse.
            editor.native.wheelEvent = lambda event: event.ignore()
        elif Path in kinds:
            editor = FileEdit(nullable=True)
            editor.choose_btn.text = "…"
            editor.line_edit.native.setMinimumWidth(0)
            # A path is taken when it is finished. On its way it names folders, which would be looked through.
            editor.line_edit.native.editingFinished.connect(self._commit)
            editor.choose_btn.changed.connect(self._commit)
            return editor
        else:
            editor = LineEdit()
            editor.native.setPlaceholderText("automatic" if field.default is None else "")
            editor.native.editingFinished.connect(self._commit)
            return editor
        editor.changed.connect(self._commit)
        return editor


def _kinds(annotation: Any) -> list[Any]:
    return list(get_args(annotation)) if get_origin(annotation) in (Union, UnionType) else [annotation]


def _is_advanced(field: FieldInfo) -> bool:
    return isinstance(field.json_schema_extra, dict) and bool(field.json_schema_extra["advanced"])


def _as_text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return "" if value is None else str(value)


def _mark_switched(fold: Fold, enabled: bool) -> None:
    fold.status.setText("on" if enabled else "off")
