"""The runs that share a compiled call."""

import threading

from .journal import Journal


class Stopped(Exception):
    """Every run of a group has been asked to stop."""


class Regroup(Exception):
    """The runs of a group have saved, and go on in the calls that `parts` lists."""

    def __init__(self, parts: list[list[Journal]]) -> None:
        self.parts = parts


class Group:
    """Runs that train in one compiled call. One may end while the others go on."""

    def __init__(self, journals: list[Journal], signalled: threading.Event) -> None:
        self.journals, self._signalled = journals, signalled
        self.plan = journals[0].plan
        self.behind: list[Group] = []
        """The groups that wait for this one."""

    @property
    def live(self) -> list[Journal]:
        return [journal for journal in self.journals if not journal.has_ended]

    def wants_stop(self, journal: Journal) -> bool:
        return self._signalled.is_set() or journal.run.stop_path.exists()

    def announce(self, state: str, message: str = "") -> None:
        """For the stages in which there is nothing new to save. Raises Stopped."""
        self.release_waiting()
        for journal in self.live:
            if self.wants_stop(journal):
                journal.end("stopped")
            else:
                journal.announce(state, message)
        if not self.live:
            raise Stopped

    def release_waiting(self) -> None:
        """A run that is asked to stop need not wait for its turn to do so."""
        for group in self.behind:
            for journal in filter(self.wants_stop, group.live):
                journal.end("stopped")
