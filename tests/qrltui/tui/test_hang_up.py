"""A run outlives the terminal that started it."""

import os
import pty
import select
import subprocess
import sys
import time

# The terminal must be the app's controlling one, for its closing to send a hang-up.
APP = "import os; os.login_tty(0); from qrltui.cli import main; main()"


def wait_for(condition, explain=str):
    deadline = time.monotonic() + 240
    while not condition():
        assert time.monotonic() < deadline, explain()
        time.sleep(0.05)


def read_until(terminal, text):
    seen = bytearray()

    def has_come():
        while select.select([terminal], [], [], 0)[0] and text not in seen:
            seen.extend(os.read(terminal, 65536))
        return text in seen

    wait_for(has_come, lambda: f"no {text} in {seen[-3000:]}")


async def test_a_run_finishes_after_its_terminal_closes(make_run, runs, open_app):
    small = {"run.engine": os.environ["KERAS_BACKEND"], "run.steps": 200, "run.seeds": 1}
    model = make_run("model", settings=small, state="stopped")
    terminal, apps_end = pty.openpty()
    sizes = {"COLUMNS": "80", "LINES": "24", "TERM": "xterm-256color"}
    app = subprocess.Popen(
        [sys.executable, "-P", "-c", APP],
        **dict.fromkeys(("stdin", "stdout", "stderr"), apps_end),
        env=os.environ | sizes,
    )
    try:
        for sign, key in ((b"model", b"c"), (b"Pipeline", b"t"), (b"Monitor", b"")):
            read_until(terminal, sign)
            os.write(terminal, key)
    finally:
        os.close(apps_end)
        os.close(terminal)
    app.wait(240)

    (run,) = (run for run in runs if run != model)
    wait_for(lambda: not run.status.is_active)
    assert (run.status.state, run.status.steps) == ("finished", 200)
    async with open_app() as user:
        await user.sees(run.name, "finished")
