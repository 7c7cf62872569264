"""The picture maze, and its variant whose observation has two parts."""

from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import spaces

from .errors import InputError
from .layout import FLOOR, START, TARGET, WALL, Cell, read_layout
from .table import TableEnv, TransitionTable

CELL_PIXELS = 6
# Open cells, times the targets of a cued maze.
MOST_STATES = 65_536
MOVES = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}
PLAYER = "P"
GREY = {FLOOR: 123, START: 123, TARGET: 81, PLAYER: 49, WALL: 0}
COLOUR = {
    FLOOR: (225, 225, 225),
    START: (225, 225, 225),
    TARGET: (40, 90, 230),
    PLAYER: (225, 45, 45),
    WALL: (0, 0, 0),
}
MOVE_REWARD, TARGET_REWARD, BUMP_REWARD = -0.01, 1.0, -1.0


class MazeEnv(TableEnv):
    """Walk to the target, seeing only a grey picture in [0, 1] of shape (6·height, 6·width, 1).

    A move costs 0.01. Reaching a target pays 1 and ends the episode. Hitting a wall or the edge
    costs 1 and leaves the player in place. `states[i]` is the (cell, cue) of state i.
    """

    metadata: dict[str, Any] = {"render_modes": ["ansi", "rgb_array"], "render_fps": 4}  # noqa: RUF012
    default_layout = "S......./###...../......../..T....." + "/........" * 4
    action_names = tuple(MOVES)

    def __init__(
        self,
        layout: str = "",
        solid_walls: bool = True,
        random_start: bool = False,
        render_mode: str | None = None,
    ) -> None:
        self.render_mode = render_mode
        self.layout = read_layout(layout or self.default_layout)
        self._targets = self.layout.cells(TARGET)
        open_cells = self.layout.cells(START + TARGET + FLOOR + ("" if solid_walls else WALL))
        cues = range(len(self._paying_targets()))
        if len(cues) * len(open_cells) > MOST_STATES:
            reason = (
                f"{len(cues)} targets and {len(open_cells):,} open cells make more than "
                f"{MOST_STATES:,} states. Use fewer targets."
            )
            raise InputError(reason, "env.layout")
        self.states = [(cell, cue) for cue in cues for cell in open_cells]
        self.table = self._build_table(random_start)
        self.action_space = spaces.Discrete(len(MOVES))  # type: ignore[assignment]
        shape = (self.layout.height * CELL_PIXELS, self.layout.width * CELL_PIXELS, 1)
        self.observation_space: spaces.Space[Any] = spaces.Box(0.0, 1.0, shape, np.float32)

    def observe(self, state: int) -> Any:
        return self._paint(state, GREY)[..., None].astype(np.float32) / 255

    def best_return(self, max_steps: int) -> float | None:
        """The cue never changes, so no best path is longer than the number of cells."""
        cells = self.layout.width * self.layout.height
        return super().best_return(min(max_steps or cells, cells))

    def render(self) -> Any:
        if self.render_mode == "ansi":
            return "\n".join(self.grid(self.state))
        if self.render_mode == "rgb_array":
            return self._paint(self.state, COLOUR).astype(np.uint8)
        return None

    def grid(self, state: int) -> list[str]:
        """The layout's rows with the player drawn last."""
        (x, y), _ = self.states[state]
        rows = [row.replace(START, FLOOR) for row in self.layout.rows]
        rows[y] = rows[y][:x] + PLAYER + rows[y][x + 1 :]
        return rows

    def _paint(self, state: int, palette: dict[str, Any]) -> np.ndarray:
        cells = np.array([[palette[symbol] for symbol in row] for row in self.grid(state)])
        return cells.repeat(CELL_PIXELS, axis=0).repeat(CELL_PIXELS, axis=1)

    def _paying_targets(self) -> list[list[Cell]]:
        """For each cue, the targets that pay."""
        return [self._targets]

    def _build_table(self, random_start: bool) -> TransitionTable:
        index = {state: number for number, state in enumerate(self.states)}
        targets, paying = set(self._targets), [*map(set, self._paying_targets())]

        def move(cell: Cell, cue: int, by: Cell) -> tuple[int, float, bool]:
            there = (cell[0] + by[0], cell[1] + by[1])
            if (there, cue) not in index:
                return index[cell, cue], BUMP_REWARD, False
            if there not in targets:
                return index[there, cue], MOVE_REWARD, False
            return index[there, cue], TARGET_REWARD if there in paying[cue] else BUMP_REWARD, True

        def states_on(symbols: str) -> np.ndarray:
            cells = set(self.layout.cells(symbols))
            return np.array([cell in cells for cell, _ in self.states])

        moves = np.array([[move(*state, by) for by in MOVES.values()] for state in self.states])
        next_state, reward, terminal = moves.transpose(2, 0, 1)
        starts = np.flatnonzero(states_on(START))
        table = TransitionTable(next_state.astype(np.int32), reward, terminal.astype(bool), starts)
        solvable = table.states_reaching(reward == TARGET_REWARD)
        if not solvable[starts].all():
            raise InputError("no path leads from the start to the target. Open one.", "env.layout")
        if random_start:
            return replace(table, starts=np.flatnonzero(states_on(START + FLOOR) & solvable))
        return table


class CuedMazeEnv(MazeEnv):
    """A maze with several targets, of which a cue names the one that pays; any other costs 1.

    The observation is {"cue": category, "image": picture}, and neither part suffices alone.
    """

    default_layout = "......../.###..../T..S..T./........" + "/........" * 4

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        cue = spaces.Discrete(len(self._targets))
        self.observation_space = spaces.Dict({"cue": cue, "image": self.observation_space})

    def observe(self, state: int) -> Any:
        return {"cue": self.states[state][1], "image": super().observe(state)}

    def _paying_targets(self) -> list[list[Cell]]:
        return [[target] for target in self._targets]
