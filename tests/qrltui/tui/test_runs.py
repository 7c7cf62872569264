import pytest


def names(user):
    return [run.name for run in user.screen.table.rows]


@pytest.fixture
def three_runs(make_run):
    make_run("beta", mean_return=5.0)
    make_run("alpha", maze=True, mean_return=0.5, state="stopped")
    make_run("gamma", settings={"circuit.layers": 5}, mean_return=-1.0)


async def test_filter_and_sort(three_runs, open_app):
    async with open_app() as user:
        assert names(user) == ["gamma", "alpha", "beta"]
        await user.press("o")
        assert names(user) == ["alpha", "beta", "gamma"]
        await user.sees("Score")
        await user.pilot.click("#headings", (user.text.splitlines()[1].index("Score"), 0))
        assert names(user) == ["beta", "alpha", "gamma"]
        await user.press("O")
        assert names(user) == ["gamma", "alpha", "beta"]
        await user.press("slash")
        await user.type("maze stop")
        assert names(user) == ["alpha"]
        await user.press("slash", "q", "q")
        await user.sees("No run matches")
        await user.press("escape")
        assert len(names(user)) == 3


async def test_the_learner_is_shown_and_can_be_filtered_by(make_run, open_app, runs):
    make_run("pole")
    runs.rename(make_run("dqn"), "lake")
    async with open_app() as user:
        await user.sees("Learner", "Backend", "dqn", "ppo")
        await user.press("slash")
        await user.type("dqn")
        assert names(user) == ["lake"]


async def test_rename_refuses_a_taken_name(three_runs, open_app, runs):
    async with open_app() as user:
        await user.press("m")
        await user.type("beta")
        await user.sees("already taken")
        await user.type("2")
        await user.until(lambda: names(user) == ["beta2", "alpha", "beta"])
        assert user.screen.run.name == "beta2"
    assert [run.name for run in runs] == ["alpha", "beta", "beta2"]


async def test_delete_asks_first_and_spares_a_run_that_trains(three_runs, open_app, runs):
    async with open_app() as user:
        with runs.find("gamma").lock():
            await user.press("d")
            await user.sees("still training")
        await user.press("d", "enter", "n")
        assert len(list(runs)) == 3
        await user.press("space", "space", "d")
        await user.sees("Delete 2 runs")
        await user.press("y")
        await user.until(lambda: names(user) == ["beta"])
    assert [run.name for run in runs] == ["beta"]


async def test_overlay_shows_only_the_settings_that_differ(three_runs, open_app):
    async with open_app() as user:
        await user.press("space", "down", "space", "v")
        await user.sees("━ gamma  ━ beta", "steps")
        table = user.screen.board.panes["differences"].plain.split()
        assert table == ["gamma", "beta", "circuit.layers", "5", "2"]


async def test_clone_opens_the_builder_on_the_run(three_runs, open_app):
    async with open_app() as user:
        await user.press("c")
        await user.sees("Builder", "run gamma", "5 layers")


async def test_new_runs_and_dead_workers_appear_by_themselves(make_run, open_app):
    async with open_app() as user:
        run = make_run("live", state="running", steps=1000)
        with run.lock():
            await user.sees("running 25%", "1 active")
        await user.sees("interrupted")


async def test_stop_resume_and_extend(make_run, open_app, detached):
    run = make_run("fresh", state="stopped", steps=0)
    async with open_app() as user:
        await user.press("x")
        await user.type("lots")
        await user.sees("not allowed")
        await user.press("ctrl+u")
        await user.type("9k")
        assert run.config.run.steps == 9000
        await user.sees("starting")
        await user.press("s")
        assert run.stop_path.exists()
        detached[0].lock.close()
        await user.sees("interrupted")
        await user.press("r")
    assert len(detached) == 2 and not run.stop_path.exists()


async def test_the_mouse_moves_opens_and_presses_keys(three_runs, open_app):
    async with open_app() as user:
        await user.sees("gamma")
        await user.pilot.click("#runs", (5, 1))
        assert user.screen.run.name == "alpha"
        await user.pilot.click("#runs", (6, 1))
        await user.sees("Monitor  alpha", "stopped")
        await user.pilot.click("#tabs", (16, 0))
        assert user.screen.tab == "Losses"
        await user.pilot.click("KeyBar", (user.text.splitlines()[-1].index("Back"), 0))
        await user.sees("Runs")
