"""Record the manual's pictures from the real workbench, in tmux: python scripts/record.py"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from rich.text import Text

from qrltui.exporting.raster import rasterize

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
COLUMNS, ROWS = 100, 30
SECONDS_PER_FRAME = 0.25


class Terminal:
    def __init__(self, folder):
        self._tmux = ["tmux", "-u", "-f", os.devnull, "-S", f"{folder}/tmux"]
        self.screens = []
        size = ("-x", str(COLUMNS), "-y", str(ROWS))
        command = f"COLORTERM=truecolor {sys.executable} -P -m qrltui --runs-dir runs"
        self.tmux("new-session", "-d", "-c", folder, *size, command)

    def tmux(self, *words):
        return subprocess.check_output([*self._tmux, *words], text=True)

    def press(self, keys="", until="", hold=0.75, speed=1):
        """Film until the text shows, `speed` times as fast, and then for `hold` seconds."""
        self.tmux("send-keys", *keys.split())
        deadline = time.monotonic() + 300
        while until not in self.tmux("capture-pane", "-p"):
            assert time.monotonic() < deadline, self.tmux("capture-pane", "-p")
            self._film(SECONDS_PER_FRAME * speed)
        for _ in range(round(hold / SECONDS_PER_FRAME)):
            self._film(SECONDS_PER_FRAME)

    def keep(self, name):
        picture(self.screens[-1]).save(IMAGES / f"{name}.png")

    def _film(self, pause):
        time.sleep(pause)
        self.screens.append(self.tmux("capture-pane", "-p", "-e", "-N"))


def picture(screen):
    return rasterize(Text.from_ansi(screen), COLUMNS, ROWS)


def tour(terminal):
    terminal.press(until="No runs here yet")
    terminal.screens.clear()
    terminal.press("n", until="Pipeline", hold=1.5)
    terminal.press("Enter")
    terminal.press("/", hold=0.25)
    terminal.press("m a z e - q u b i t")
    terminal.press("Enter", until="train maze-qubit", hold=2.5)
    terminal.keep("builder")
    terminal.press("t", until="running", speed=8)
    terminal.press(until="finished", hold=2, speed=3)
    terminal.keep("monitor")
    terminal.press("3", hold=2.5)
    terminal.keep("inside")
    terminal.press("4", hold=2)
    terminal.press("p", until="recorded at step", hold=4)
    terminal.keep("replay")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        terminal = Terminal(folder)
        try:
            tour(terminal)
        finally:
            terminal.tmux("kill-server")
    first, *others = map(picture, terminal.screens)
    pace = 1000 * SECONDS_PER_FRAME
    first.save(IMAGES / "workbench.gif", save_all=True, append_images=others, duration=pace, loop=0)
