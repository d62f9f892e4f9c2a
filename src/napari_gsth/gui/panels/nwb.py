"""The facts about an experiment that an NWB file needs, and that only the user knows."""

from qtpy.QtWidgets import QWidget

from ...io.exports.experiment import Experiment
from ..controls import form_rows, line_edit


class NwbForm(QWidget):
    def __init__(self) -> None:
        super().__init__()
        fields = Experiment.model_fields
        self.editors = {
            name: line_edit(
                f"such as {field.examples[0]}" if field.examples else "optional", field.description or ""
            )
            for name, field in fields.items()
        }
        form_rows(
            [(fields[name].title or name, editor) for name, editor in self.editors.items()], parent=self
        )

    def forget_subject(self) -> None:
        """What is true of one animal must not pass to the next unnoticed."""
        for name in ("start", "subject_id", "sex", "age", "subject_description"):
            self.editors[name].clear()

    def facts(self) -> Experiment:
        return Experiment.from_text({name: editor.text() for name, editor in self.editors.items()})
