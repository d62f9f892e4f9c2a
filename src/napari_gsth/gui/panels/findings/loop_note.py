"""The user's name and note for the chosen loop."""

from ....annotations import DETACHED, LoopNote
from ...controls import Fold, Message, button, line_edit, row
from ...seen import Seen
from ...workbench import Workbench


class NoteEditor(Fold):
    def __init__(self, bench: Workbench) -> None:
        super().__init__("Name and note", "Name the chosen loop, and add a note.", quiet=True)
        self._bench, self._seen, self._shown = bench, Seen(), LoopNote(loop=DETACHED)
        self.name = line_edit("Name", "Your name for this loop. It follows the loop through a rerun.")
        self.text = line_edit("Note", "A note on this loop, which goes into the report.")
        self.detached = Message()
        self.adopt_button = button(
            "Give to this loop", "Attach that note to the chosen loop.", lambda: self._settle(adopt=True)
        )
        delete = button("Delete", "Delete that note.", lambda: self._settle(adopt=False))
        self._remedies = row(self.adopt_button, delete)
        self.add(self.name, self.text, self.detached, self._remedies)
        for editor in (self.name, self.text):
            editor.editingFinished.connect(self._commit)
        bench.about_to_read.connect(self._commit)
        bench.changed.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        annotations, loop = self._bench.session.annotations, self._bench.selection.loop
        if self._seen.changed("note", loop, annotations.notes):
            self._shown = annotations.note_on(loop.id) if loop else LoopNote(loop=DETACHED)
            self.name.setText(self._shown.name)
            self.text.setText(self._shown.note)
        loose = self._loose()
        for editor in (self.name, self.text):
            editor.setVisible(loop is not None)
        self.adopt_button.setEnabled(loop is not None and not (self._shown.name or self._shown.note))
        self._remedies.setVisible(loose is not None)
        words = ": ".join(filter(None, (loose.name, loose.note))) if loose else ""
        self.detached.warn(words and f"The loop with this note was not found again: “{words}”")
        self.status.setText("a note lost its loop" if loose else "")
        self.setVisible(loop is not None or loose is not None)

    def _loose(self) -> LoopNote | None:
        return next((note for note in self._bench.session.annotations.notes if note.loop == DETACHED), None)

    def _commit(self) -> None:
        note = LoopNote(loop=self._shown.loop, name=self.name.text().strip(), note=self.text.text().strip())
        if note != self._shown and note.loop != DETACHED:
            others = [old for old in self._bench.session.annotations.notes if old.loop != note.loop]
            self._bench.session.annotate(notes=(*others, note) if note.name or note.note else tuple(others))

    def _settle(self, adopt: bool) -> None:
        loose, session = self._loose(), self._bench.session
        assert loose is not None
        adopted = [loose.model_copy(update={"loop": self._shown.loop})] if adopt else []
        session.annotate(notes=(*(note for note in session.annotations.notes if note is not loose), *adopted))
