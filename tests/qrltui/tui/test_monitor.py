import numpy as np
import pytest

from qrltui.store.searches import Search


async def test_tabs_show_every_pane_and_any_fills_the_screen(make_run, open_app):
    async with open_app(make_run("maze", maze=True)) as user:
        await user.sees("4k/4k steps", "1.23k/s", "Return", "step 7/7", "depth 12", "RY(z3)")
        await user.press("right")
        await user.sees("PPO loss", "Autoencoder loss", "Critic loss", "Entropy", "KL")
        await user.press("right")
        await user.sees("rebuilt", "PC2 by PC1", "↑.14")
        await user.press("tab", "f")
        await user.sees("Policy and value", without="rebuilt")
        assert user.screen.board.current.region.size == (80, 20)
        await user.press("tab")
        await user.sees("Latent space", without="Policy and value")
        await user.press("escape")
        await user.sees("Policy and value", "rebuilt")


@pytest.mark.parametrize(
    ("name", "losses", "inside"),
    [
        ("dqn", "q_loss q_value epsilon", "latent policy"),
        ("evolution", "best_fitness parent_fitness mean_fitness diversity", "latent policy"),
        ("reinforce", "policy_loss ae_loss entropy", "reconstruction latent"),
        ("a3c", "policy_loss ae_loss critic_loss entropy staleness", "reconstruction latent"),
    ],
)
async def test_each_learner_has_its_own_panes(make_run, open_app, name, losses, inside):
    async with open_app(make_run(name)) as user:
        board = user.screen.board
        await user.sees(f"· {name} ·")
        assert board.order[-1] in ("epsilon", "diversity", "entropy")
        await user.press("2")
        assert board.order == losses.split()
        assert all("4k" in board.panes[metric].plain for metric in board.order)
        await user.press("3")
        assert board.order == inside.split() and "nan" not in user.text


async def test_axis_smoothing_and_seed(make_run, open_app):
    async with open_app(make_run("pole")) as user:
        curve = user.screen.board.panes["curve"]
        await user.sees("seed 0 at step 4,000")
        assert " steps" in curve.plain and "4k" in curve.plain
        await user.press("a")
        assert " episodes" in curve.plain and "150" in curve.plain
        await user.press("a")
        smooth = curve.plain
        assert " seconds" in smooth
        await user.press("w", "w")
        await user.sees("not smoothed")
        assert curve.plain != smooth
        await user.press("i")
        await user.sees("seed 1 at step 4,000")


async def test_the_curve_follows_the_log(make_run, open_app):
    run = make_run("pole")
    async with open_app(run) as user:
        with run.episodes_path.open("a") as log:
            log.write("0,200,80000,9,9,50\n1,200,80000,9,9,50\n0,201,9")
        await user.sees("80k")


@pytest.mark.parametrize("state", ["queued", "starting", "compiling"])
async def test_waiting_is_named(make_run, open_app, state):
    run = make_run("slow", state=state, seconds_left=90.0)
    with run.lock():
        async with open_app(run) as user:
            await user.sees(state, "1m 30s left", "s Stop")


async def test_a_failure_shows_its_cause_and_log(make_run, open_app):
    run = make_run("bad", state="failed", message="The loss is NaN.")
    run.log_path.write_text("old line\n" * 5000 + "ValueError: the last line\n")
    async with open_app(run) as user:
        await user.sees("failed", "The loss is NaN.", "ValueError: the last line")


async def test_photonic_results_carry_their_mark_everywhere(make_run, open_app):
    facts = {"fixed_cutoff": True, "cutoff": 4, "kept_norm": 0.433, "lowest_kept_norm": 0.433}
    make_run("leaky", settings={"circuit.backend": "qumode"}, notes=["A note."], **facts)
    async with open_app() as user:
        for keys in ([], ["p"], ["escape", "space", "v"], ["escape", "enter"]):
            await user.press(*keys)
            await user.sees("fixed cutoff of 4", "A note.")
        await user.sees("0.4330")
        await user.press("2")
        await user.sees("Kept norm")


@pytest.mark.parametrize(
    "name", ["config.toml", "status.json", "episodes.csv", "views.npz", "recordings/now.npz"]
)
async def test_a_damaged_file_is_named(make_run, open_app, name):
    run = make_run("hurt")
    (run.path / name).write_text("what\nis this\n")
    async with open_app(run, size=(200, 24)) as user:
        await user.sees(name, "damaged")
        await user.press("2", "3", "5", "c")


async def test_stop_works_while_the_logs_are_still_being_read(make_run, open_app, monkeypatch):
    monkeypatch.setattr("qrltui.tui.feed.RunFeed.refresh", lambda feed: set())
    run = make_run("slow", state="running")
    with run.lock():
        async with open_app() as user:
            await user.sees("running")
            await user.press("enter")
            await user.sees("Reading the run")
            await user.press("s")
    assert run.stop_path.exists()


async def test_a_search_shows_its_structure_weights_and_hands_its_winner_to_the_builder(
    make_run, open_app
):
    run = make_run("found", settings={"search.type": "sampled", "search.slots": 2})
    options = run.plan.blueprint.structure.space.slots[0]
    winners = np.array([[options.index("RY"), options.index("CNOT")]] * 2)
    record = {"winners": winners, "preferences": 9 * np.eye(len(options))[winners]}
    Search(run.plan, 4000, run.plan.config.run.seed_list, record).save(run, None)
    async with open_app(run) as user:
        await user.sees("Winner RY, CNOT")
        await user.press("b")
        await user.sees("Pipeline")
        built = user.screen.draft.plan
        assert built.config.search.type == "none"
        assert built.blueprint.circuit == Search.load(run).circuit(0)
