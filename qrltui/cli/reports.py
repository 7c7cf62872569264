"""Printing a report that grows as it is measured."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from pydantic import BaseModel
from rich.text import Text

from ..envs.errors import InputError
from .common import err, out, print_data, print_json
from .terminal import print_drawing, terminal_look

if TYPE_CHECKING:
    from ..drawing.look import Look

Report = TypeVar("Report", bound=BaseModel)
_WIDEST = 110


@dataclass(frozen=True)
class ReportOutput:
    json: bool
    stream: bool
    ascii: bool

    def __post_init__(self) -> None:
        if self.stream and not self.json:
            raise InputError("it prints JSON. Add --json.", "--stream")

    def show(
        self,
        stages: Iterable[Report],
        progress: Callable[[Report], str],
        draw: Callable[[Report, int, "Look"], Text],
    ) -> Report:
        """Follow the report's `stages`, and return the last."""
        with err.status("Starting", refresh_per_second=2) as status:
            for found in stages:
                status.update(Text(progress(found)))
                if self.stream:
                    print_data(found.model_dump_json() + "\n")
        if not self.json:
            look = terminal_look(self.ascii)
            print_drawing(draw(found, min(out.width, _WIDEST), look), look)
        elif not self.stream:
            print_json(found.model_dump(mode="json"))
        return found
