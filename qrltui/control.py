"""Starting, resuming and stopping runs. Nothing here loads a numerical framework."""

import subprocess
import threading
import time
from collections.abc import Callable
from operator import attrgetter
from typing import IO

from .agents.footprint import replay_shape
from .conditions import conditions_phrase, resumed_conditions
from .config import Choices, validate
from .envs.errors import InputError
from .envs.resolving import resolve_env
from .plan import Plan, budget_shortfall, check_machine
from .processes import module_command
from .store.autoencoders import check_pretrained_fits
from .store.files import open_plain, writing_to
from .store.job import Job
from .store.recovery import ResumePoint, clear_leftovers, resume_point
from .store.run import CONFIG, Run, sign
from .store.runs import Runs
from .store.status import Status
from .store.tasks import check_stepping


def env_stem(plan: Plan) -> str:
    return plan.config.env.id.split(":")[-1].split("/")[-1].rsplit("-v", 1)[0].lower()


def agent_stem(plan: Plan) -> str:
    config = plan.config
    words = [env_stem(plan), config.circuit.backend, config.learner.type, config.memory.type]
    words += ["search"] * (config.search.type != "none") + ["generated"] * config.circuit.generates
    return "-".join(words[:2] + [word for word in words[2:] if word not in ("ppo", "none")])


def default_name(runs: Runs, plan: Plan) -> str:
    return runs.free_name(agent_stem(plan))


def autoencoder_file(plan: Plan) -> str:
    """The default name of a file from `qrltui pretrain`."""
    return f"{env_stem(plan)}-{plan.config.autoencoder.type}-{plan.config.autoencoder.latent}.npz"


def new_job(runs: Runs, plan: Plan, name: str | None = None) -> Job:
    """Create the run's folder."""
    name = default_name(runs, plan) if name is None else name
    with runs.creating(name, plan) as draft:
        lock = draft.lock()
        sign(lock)
    return Job(runs.find(name), lock)


def resumed_job(
    run: Run, changes: Choices | None = None, approve: Callable[[Plan], None] = lambda _: None
) -> Job:
    """Ready `run` to go on from its checkpoint.

    `changes` may hold settings of the sections run, noise and simulator. If `approve` raises,
    nothing has changed.
    """
    lock = _lock_to_resume(run)
    try:
        (plan, point), status = _resumption(run, changes or {}), run.status
        approve(plan)
        if status.state == "damaged":
            # The worker makes the rest of a status from the checkpoint.
            status = Status(state="starting", created=time.time())
        if point:
            status.steps = int(point.arrays["step"][0])
            status.add_notes(*point.notes)
        if (now := conditions_phrase(plan.config)) != conditions_phrase(run.config):
            status.notes.append(f"From step {status.steps:,} it trained on {now}.")
        status.state, status.message, status.steps_per_second = "starting", "", None
        with writing_to(run.path):
            run.stop_path.unlink(missing_ok=True)
            clear_leftovers(run)
            sign(lock)
            run.write_plan(plan, status)
            if point:
                point.restore(run)
    except BaseException:
        lock.close()
        raise
    return Job(run, lock)


def resumed_plan(run: Run, changes: Choices) -> Plan:
    """What `resumed_job` would train, without changing anything."""
    with _lock_to_resume(run):
        return _resumption(run, changes)[0]


def _lock_to_resume(run: Run) -> IO[bytes]:
    """A run of a newer format is refused before even its lock is made."""
    _ = run.config
    return run.lock()


def _resumption(run: Run, changes: Choices) -> tuple[Plan, ResumePoint | None]:
    stored, status = run.plan, run.status
    if "run.steps" in changes:
        changes = {"run.episodes": 0} | changes
    changes = resumed_conditions(stored.config, changes)
    plan = Plan.of(validate(stored.config.as_choices() | changes), stored.task)
    config = plan.config
    check_stepping(stored.task, config.env.id)
    check_machine(plan)
    if reason := budget_shortfall(plan, status.executions):
        raise InputError(reason, "--budget")
    task = resolve_env(config.env, stored.task)[1]
    spaces = attrgetter("parts", "num_actions", "action_bounds")
    has_other_states = stored.task.num_states not in (0, task.num_states)
    if spaces(task) != spaces(stored.task) or has_other_states:
        raise InputError(f"the spaces of '{config.env.id}' have changed since this run began.")
    if not (point := resume_point(run, plan)):
        # Starting over would wipe the logs.
        if status.steps or (status.state == "damaged" and len(run.episodes()["seed"])):
            raise InputError(f"{run.checkpoint_path()} is missing. Restore it from a copy.")
        check_pretrained_fits(plan.blueprint)
        return plan, None
    saved = point.arrays
    steps, done = int(saved["step"][0]), int(saved["training/update"][0])
    widths = {array.shape[-1:] for name, array in saved.items() if name.endswith("memory/replay")}
    if widths - {replay_shape(plan.blueprint)[1:2]}:
        raise InputError(
            "DQN's stored steps hold their draws of compiled shots, so a run cannot begin or cease "
            f"to have those. Keep to what it had, or train a new run from {run.path / CONFIG}.",
            "noise.shots",
        )
    raised = {"circuit.cutoff": int(saved["cutoff"])}
    if config.noise.is_mixed:
        check_machine(Plan.of(validate(config.as_choices() | raised), stored.task))
    is_short = saved["training/episodes"] < config.run.episodes
    has_episodes = config.run.episodes and not (is_short & (saved.get("diverged", -1) < 0)).any()
    is_complete = done >= plan.total_updates or has_episodes
    # A finished run may still be resumed to mend its files.
    is_sound = status.state == "finished" and not point.notes
    if is_complete and (is_sound or "run.steps" in changes):
        raise InputError(
            f"'{run.name}' has already trained {steps:,} steps. "
            f"To train on, raise the total, as in --steps {2 * steps}."
        )
    return plan, point


def detach(*jobs: Job) -> None:
    """Hand the jobs to one worker that outlives this process and its terminal."""
    descriptors = [job.lock.fileno() for job in jobs]
    command = module_command("qrltui.worker", str(time.time_ns()))
    for job in jobs:
        command += [str(job.lock.fileno()), job.run.name, str(job.run.path)]
    with writing_to(jobs[0].run.path):
        log = open_plain(jobs[0].run.log_path, "ab")
    with log:
        worker = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            pass_fds=descriptors,
        )
    for job in jobs:
        job.lock.close()
    # Otherwise a finished worker stays a zombie for as long as the workbench is open.
    threading.Thread(target=worker.wait, daemon=True).start()


def request_stop(run: Run) -> None:
    """Ask the worker to save and end. It does so within about a second, unless it is compiling."""
    if not run.is_busy:
        raise InputError(f"'{run.name}' is not training: it is {run.status.state}.")
    with writing_to(run.path):
        open_plain(run.stop_path, "ab").close()


def wait_until_idle(run: Run) -> Status:
    while run.is_busy:
        time.sleep(0.05)
    return run.status
