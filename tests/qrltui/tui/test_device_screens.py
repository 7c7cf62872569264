"""The workbench says what a device will cost, and asks before it uses one."""

from qrltui.tui import commands, replay

LIGHTNING = {"simulator.name": "pennylane:lightning.qubit"}


def record_commands(module, monkeypatch):
    asked = []

    async def run_command(arguments, *_):
        asked.append(" ".join(arguments))
        return 1

    monkeypatch.setattr(module, "run_command", run_command)
    return asked


async def choose_lightning(user):
    await user.press("enter")
    await user.sees("pennylane:lightning.qubit")
    while "lightning.qubit" not in user.screen.list.current.label:
        await user.press("down")
    await user.press("enter", "end", "backspace")
    await user.type("9")


async def test_evaluate_offers_conditions_and_verify_runs(make_run, open_app, monkeypatch):
    make_run("pole")
    asked = record_commands(commands, monkeypatch)
    async with open_app() as user:
        await user.press("e", "end")
        await choose_lightning(user)
        await user.sees("lightning.qubit, 9 shots")
        await user.press("enter")
        # 2 seeds, 10 episodes and 500 steps.
        await user.sees("at most 10,000")
        await user.press("y")
        await user.until(lambda: asked)
        await user.press("escape", "V")
        await user.until(lambda: len(asked) == 2)
    played = "eval pole --episodes 10 --simulator pennylane:lightning.qubit --shots 9"
    assert asked == [played, "verify pole"]


async def test_replay_offers_them_too(make_run, open_app, monkeypatch):
    make_run("pole")
    asked = record_commands(replay, monkeypatch)
    async with open_app() as user:
        await user.press("p", "e", "home", *["down"] * 4)
        await choose_lightning(user)
        await user.press("y")
        await user.sees("on pennylane:lightning.qubit, 9 shots")
        await user.until(lambda: asked)
    assert asked[0].endswith("--simulator pennylane:lightning.qubit --shots 9")


async def test_resuming_shows_the_options_and_asks_for_a_budget(
    make_run, open_app, detached, monkeypatch
):
    monkeypatch.setenv("MY_SEED", "1")
    settings = LIGHTNING | {"simulator.options": "seed=$MY_SEED", "simulator.budget": 10**6}
    run = make_run("pole", settings=settings, state="stopped", steps=0, executions=10**6)
    async with open_app() as user:
        await user.press("r")
        await user.sees("MY_SEED", "trust it?")
        await user.press("y")
        await user.sees("enough to finish")
        assert not detached
        await user.type("2M")
        await user.until(lambda: detached)
    assert run.config.simulator.budget == 2 * 10**6
