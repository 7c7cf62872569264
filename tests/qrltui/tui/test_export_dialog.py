from pathlib import Path


async def test_export_asks_what_and_where_and_before_it_replaces(make_run, open_app, monkeypatch):
    make_run("pole")
    Path("pole-export").mkdir()
    Path("pole-export/agent.py").touch()
    async with open_app() as app:
        commands = []
        monkeypatch.setattr(app.app, "action_command", lambda *words: commands.append(words))
        await app.sees("pole")
        await app.press("E")
        await app.sees("OpenQASM 3", without="Blackbird")
        await app.press("down", "down", "down", "enter")
        await app.sees("Seed 1, best")
        await app.press("down", "down", "down", "enter")
        await app.sees("pole-export")
        await app.press("enter")
        await app.sees("is not empty")
        assert not commands
        await app.press("y")
        await app.until(lambda: commands)
    wanted = "export pole --format script --seed 1 --best --output=pole-export/ --force"
    assert commands == [tuple(wanted.split())]
