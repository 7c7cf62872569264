"""Asking what to import. `qrltui import` does the work, since it loads TensorFlow."""

from pathlib import Path
from typing import TYPE_CHECKING

from ..paper.importer import config_path_in
from ..store.files import typed_path
from .dialogs import Prompt

if TYPE_CHECKING:
    from .app import Workbench


def ask_to_import(app: "Workbench") -> None:
    def experiment(text: str) -> Path:
        return config_path_in(typed_path(text.strip())).parent.resolve()

    def new_name(text: str) -> str:
        app.runs.check_new_name(text)
        return text

    def ask_name(folder: Path | None) -> None:
        def run(name: str | None) -> None:
            if name:
                app.action_command("import", str(folder), f"--name={name}")

        if folder:
            suggestion = app.runs.free_name(folder.name)
            app.push_screen(Prompt("Import", "The run's name:", suggestion, new_name), run)

    text = "An experiment folder of the paper's authors, with config.json and results/:"
    app.push_screen(Prompt("Import", text, "", experiment), ask_name)
