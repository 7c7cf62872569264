"""Following one run's folder. Each refresh reads only what has changed."""

from collections.abc import Callable
from pathlib import Path

from rich.text import Text

from ..drawing.agent_art import AgentArt
from ..drawing.curves import Curves
from ..drawing.look import wrapped
from ..envs.errors import InputError
from ..plan import Plan
from ..store.files import open_plain
from ..store.recordings import Episode, Views, load_episodes, load_views
from ..store.run import CONFIG, Run
from ..store.searches import Search
from ..store.status import Status

_LOG_BYTES = 20_000


class RunFeed:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.status: Status | None = None
        self.plan: Plan | None = None
        self.art: AgentArt | None = None
        self.returns = Curves.of_returns(run)
        self.metrics: Curves | None = None
        self.episodes: list[Episode] = []
        self.views: Views | None = None
        self.search: Search | None = None
        self.log = ""
        self.problems: dict[str, str] = {}
        """Why a part could not be read. The other parts are still shown."""
        self._stamps: dict[Path, object] = {}

    def refresh(self) -> set[str]:
        """The names of the parts that changed."""
        run = self.run
        parts: dict[str, tuple[Path, Callable[[], object]]] = {
            "plan": (run.path / CONFIG, self._read_plan),
            "returns": (run.episodes_path, self.returns.refresh),
            "metrics": (run.metrics_path, self._read_metrics),
            "episodes": (run.path / "recordings" / "now.npz", self._read_episodes),
            "views": (run.views_path, self._read_views),
            "search": (run.search_path, self._read_search),
            "log": (run.log_path, self._read_log),
        }
        status, changed = run.status, set()
        if self.status and status.diverged != self.status.diverged:
            self._stamps.pop(run.episodes_path, None)
        for name, (path, read) in parts.items():
            if (now := stamp(path)) != self._stamps.get(path):
                self._stamps[path] = now
                changed.add(name)
                try:
                    read()
                    self.problems = {k: v for k, v in self.problems.items() if k != name}
                except (InputError, OSError) as error:
                    self.problems = self.problems | {name: str(error)}
        if status != self.status:
            self.status = status
            changed.add("status")
        return changed

    def _read_plan(self) -> None:
        plan = self.run.plan
        # The learner decides the log's columns, so the log is read anew.
        self.metrics = Curves.of_metrics(self.run)
        self._stamps.pop(self.run.metrics_path, None)
        self.art, self.plan = AgentArt(plan), plan

    def _read_metrics(self) -> None:
        if self.metrics:
            self.metrics.refresh()

    def _read_episodes(self) -> None:
        self.episodes = load_episodes(
            self.run.recording_path(), self.plan.task if self.plan else None
        )

    def _read_views(self) -> None:
        self.views = load_views(self.run.views_path, self.plan.task if self.plan else None)

    def _read_search(self) -> None:
        self.search = Search.load(self.run)

    def _read_log(self) -> None:
        self.log = log_tail(self.run)


def stamp(path: Path) -> tuple[int, int, int] | None:
    """Something that changes whenever the file does; None while there is no file."""
    try:
        facts = path.lstat()
    except OSError:
        return None
    return facts.st_ino, facts.st_mtime_ns, facts.st_size


def log_tail(run: Run) -> str:
    if not run.log_path.exists():
        return ""
    with open_plain(run.log_path) as file:
        file.seek(max(0, run.log_path.stat().st_size - _LOG_BYTES))
        return file.read().decode(errors="replace").rstrip()


def draw_log(log: str, width: int) -> Text:
    return wrapped(Text.from_ansi(log), width) if log else Text("The log is empty.", "dim")
