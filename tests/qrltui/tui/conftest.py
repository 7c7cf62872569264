"""Made-up runs, written through the store, and a way to drive the app."""

import asyncio
import time
from contextlib import asynccontextmanager

import numpy as np
import pytest

from qrltui import control
from qrltui.envs import LAKE
from qrltui.envs.making import make_env, observation_table
from qrltui.plan import make_plan
from qrltui.store.logs import EPISODE_COLUMNS, LogWriter, metric_columns
from qrltui.store.recordings import Episode, Views, save_episodes, save_views
from qrltui.store.runs import Runs
from qrltui.tui.app import Workbench

# Explicit, so that pictures do not move when presets and defaults are tuned.
SETTINGS = {
    "autoencoder.hidden": [8],
    "autoencoder.filters": [2, 2],
    "autoencoder.pool": 4,
    "autoencoder.c_ae": 0.1,
    "circuit.backend": "qubit",
    "circuit.layers": 2,
    "circuit.encoding": "RY",
    "circuit.reupload": True,
    "circuit.ansatz": "layered-near",
    "circuit.output_scale": True,
    "critic.hidden": [16],
    "critic.input": "latent",
    "learner.num_envs": 4,
    "learner.rollout_steps": 25,
    "run.seeds": 2,
    "run.steps": 4000,
    "run.memory_gb": 8.0,
}
CARTPOLE = {"env.id": "CartPole-v1", "autoencoder.latent": 2}
MAZE = {"env.id": "qrltui/Maze-v0", "autoencoder.latent": 4}
ON_THE_LAKE = {"env.id": LAKE, "autoencoder.type": "bits"}
AGENTS = {
    "dqn": ON_THE_LAKE | {"learner.type": "dqn", "circuit.ansatz": "chain"},
    "evolution": ON_THE_LAKE | {"learner.type": "evolution"},
    "reinforce": {"learner.type": "reinforce", "learner.baseline": "none"},
    "a3c": {"learner.type": "a3c", "critic.type": "quantum", "circuit.head": "linear"},
    "pendulum": {"env.id": "Pendulum-v1"},
}
SHORTEST_PATHS = {MAZE["env.id"]: [3, 3, 3, 1, 1, 1, 2], LAKE: [1, 1, 2, 2, 1, 2]}


@pytest.fixture
def runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("QRLTUI_RUNS", "QRLTUI_ASCII", "QRLTUI_LIGHT", "NO_COLOR"):
        # Setting it first makes the fixture undo what a command exports.
        monkeypatch.setenv(name, "")
        monkeypatch.delenv(name)
    return Runs()


@pytest.fixture
def make_run(runs):
    def make(name, maze=False, settings=None, **facts):
        """A name from AGENTS gives that agent."""
        base = SETTINGS | (MAZE if maze else CARTPOLE)
        if name in AGENTS:
            base = {key: value for key, value in base.items() if key.startswith("run.")}
        plan = make_plan(base | AGENTS.get(name, {}) | (settings or {}))
        with runs.creating(name, plan) as draft:
            returns = write_logs(draft, plan)
            write_recordings(draft, plan)
            usual = {"state": "finished", "steps": 4000, "seconds": 75.0}
            usual |= {"mean_return": returns[-1], "sparkline": returns[::5], "device": "cpu"}
            usual |= {"steps_per_second": 1234.0, "engine": "tensorflow"}
            usual["created"] = 1_700_000_000 + 60 * len(list(runs))
            draft.write_status(draft.stored_status().model_copy(update=usual | facts))
        return runs.find(name)

    return make


def write_logs(run, plan):
    seeds, is_table = plan.config.run.seed_list, plan.task.stepping == "table"
    seed, episode = np.tile(seeds, 200), np.repeat(np.arange(200), len(seeds))
    rise = 1 / (1 + np.exp(5 - episode / (10 + 6 * seed + plan.config.circuit.layers)))
    returns = (10.9 * rise - 10 if is_table else 20 + 470 * rise).round(2)
    step = 20 * (episode + 1)
    columns = seed, episode, step, returns, 0 * step + 20, step / 100
    LogWriter(run.episodes_path, EPISODE_COLUMNS).append(
        dict(zip(EPISODE_COLUMNS, columns, strict=True))
    )
    metrics = dict.fromkeys(plan.config.metrics, (1.1 - rise).round(3))
    metrics |= {"seed": seed, "step": step, "seconds": step / 100}
    LogWriter(run.metrics_path, metric_columns(plan.config)).append(metrics)
    return returns[seed == seeds[0]].tolist()


def write_recordings(run, plan):
    seeds, latent, actions = plan.config.run.seed_list, plan.blueprint.latent, plan.task.num_actions
    if route := SHORTEST_PATHS.get(plan.config.env.id):
        env = make_env(plan.config.env).unwrapped
        seen, states = observation_table(env), [env.table.starts[0]]
        for action in route:
            states.append(env.table.next_state[states[-1], action])
        path, taken = seen[states], np.array(route)
        rewards = np.array([-0.01] * (len(route) - 1) + [1])
    else:
        size = plan.task.observation_size
        seen = path = waves(41, size) * [1, 1, 0.15, 1][:size]
        taken, rewards = np.arange(40) % actions, np.ones(40)
    outputs = 0.2 / actions + 0.8 * np.eye(actions)[taken]
    preferred = np.eye(actions)[np.arange(len(seen)) // 5 % actions]
    if plan.task.is_continuous:
        outputs, preferred = waves(40, 1), 2 * waves(41, 1)
        taken = outputs + 0.75

    def episode(seed, step):
        decisions = waves(len(taken), latent), 2 * outputs - 1, outputs
        return Episode(seed, step, True, path, taken, rewards, *decisions)

    for name, step in ((None, 4000), (1000, 1000)):
        save_episodes(run.recording_path(name), [episode(seed, step) for seed in seeds])
    latents, rebuilt = waves(len(seen), latent), seen[: 3 * plan.blueprint.has_autoencoder]
    has_values = plan.config.has_critic or plan.blueprint.output_kind == "values"
    values = latents[:, 0] * (1 if has_values else np.nan)
    arrays = latents, preferred, values, rebuilt, 0.9 * rebuilt
    save_views(
        run.views_path, Views(4000, np.array(seeds), *(np.stack([a] * len(seeds)) for a in arrays))
    )


def waves(rows, columns):
    which = np.arange(1, columns + 1)
    return (np.sin(np.arange(1, rows + 1)[:, None] * which / 7) / np.sqrt(which)).round(3)


class Driver:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def screen(self):
        return self.app.screen

    @property
    def text(self):
        """All that is on the terminal."""
        return "\n".join(strip.text for strip in self.screen._compositor.render_strips())

    async def press(self, *keys):
        await self.pilot.press(*keys)

    async def type(self, text):
        await self.press(*text, "enter")

    async def until(self, condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, self.text
            await asyncio.sleep(0.02)

    async def sees(self, *texts, without="\0"):
        await self.until(lambda: all(t in self.text for t in texts) and without not in self.text)


@pytest.fixture
def drive():
    return Driver


@pytest.fixture
def open_app(runs):
    @asynccontextmanager
    async def opened(watched=None, size=(80, 24), **options):
        app = Workbench(runs, watched, **options)
        async with app.run_test(size=size, notifications=True) as pilot:
            driver = Driver(pilot)
            await driver.until(lambda: driver.text.strip() and "Reading the" not in driver.text)
            yield driver

    return opened


@pytest.fixture
def detached(monkeypatch):
    """The jobs that the app hands over. No worker starts, and each job keeps its lock."""
    jobs = []
    monkeypatch.setattr(control, "detach", jobs.append)
    yield jobs
    for job in jobs:
        job.lock.close()
