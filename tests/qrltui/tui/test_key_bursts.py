"""Keys that all arrive before the first is handled."""

from textual import events

from qrltui.tui.builder import BuilderScreen
from qrltui.tui.runs import RunsScreen

ENTER, ESCAPE, ERASE = "\r", "\x1b", "\x7f"
NAMES = {ENTER: "enter", ESCAPE: "escape", ERASE: "backspace", "/": "slash", "-": "minus"}


async def burst(user, text):
    for character in text:
        user.app.post_message(events.Key(NAMES.get(character, character), character))
    await user.pilot.pause()


async def test_a_burst_goes_through_a_screen_a_menu_and_its_filter(open_app):
    async with open_app() as user:
        await burst(user, f"no/maze-qumodx{ERASE}e{ENTER}")
        await user.until(lambda: isinstance(user.screen, BuilderScreen))
        assert user.screen.draft.origin == "maze-qumode"
        await burst(user, f"j{ENTER}quiet{ENTER}")
        assert user.screen.draft.value("name") == "quiet"


async def test_a_burst_goes_through_the_runs_filter_a_prompt_and_a_question(
    open_app, make_run, runs
):
    for name in ("odd", "other", "third"):
        make_run(name)
    async with open_app() as user:
        # Each of these letters is also a key of the list: order, delete, new, quit.
        await burst(user, f"/odd{ENTER}modd-nq{ENTER}{ESCAPE}/third{ENTER}dy")
        assert [run.name for run in runs] == ["odd-nq", "other"]
        assert isinstance(user.screen, RunsScreen)
