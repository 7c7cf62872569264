"""The cases of `bad_inputs.py`, and how each must end.

A case starts in a folder with notes.txt, and with runs/ holding `good`, `bad` and the sweep `grid`.
"""

import gzip
import os
import random
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

Content = str | bytes | Callable[[Path], object]


class Case(NamedTuple):
    kind: str
    line: str
    said: str
    """The message must hold this."""
    status: int = 2
    label: str = ""
    path: str = ""
    content: Content = ""
    """What is put at `path` first, or what is done to it."""

    @property
    def title(self) -> str:
        return f"{self.kind}: {self.line[:120]}" + f" [{self.label}]" * bool(self.label)

    def prepare(self, folder: Path) -> None:
        if callable(self.content):
            self.content(folder / self.path)
        elif self.path:
            is_text = isinstance(self.content, str)
            (folder / self.path).write_bytes(self.content.encode() if is_text else self.content)


def lines(kind: str, table: str) -> list[Case]:
    """Each line is a command, => and what its refusal must mention."""
    rows = (row.rpartition("=>") for row in table.strip().splitlines())
    return [Case(kind, line.strip(), said.strip()) for line, _, said in rows]


def files(
    kind: str, line: str, path: str, table: dict[str, tuple[Content, str]], status: int = 2
) -> list[Case]:
    return [
        Case(kind, line, said, status, label, path, content)
        for label, (content, said) in table.items()
    ]


def huge(path: Path) -> None:
    """A terabyte that takes no room."""
    path.touch()
    os.truncate(path, 10**12)


def halved(path: Path) -> None:
    os.truncate(path, path.stat().st_size // 2)


def as_folder(path: Path) -> None:
    path.unlink(missing_ok=True)
    path.mkdir()


def replaced(old: str, new: str, path: Path) -> None:
    assert old in path.read_text(), old
    path.write_text(path.read_text().replace(old, new))


def in_each(damage: Content, folder: Path) -> None:
    for path in folder.glob("*.npz"):
        Case("", "", "", path=path.name, content=damage).prepare(folder)


NOISE = random.Random(0).randbytes(4096)
DAMAGES: dict[str, Content] = {
    "empty": b"",
    "halved": halved,
    "noise": NOISE,
    "absent": Path.unlink,
    "a folder": as_folder,
}
UNREADABLE: dict[str, tuple[Content, str]] = {
    "noise": (NOISE, "UTF-8"),
    "UTF-16": ("S.T".encode("utf-16"), "UTF-8"),
    "a terabyte": (huge, "too large"),
}

SETTINGS = """
train --seeds 0 => run.seeds
train --seeds 65537 => run.seeds
train --seeds 60000 --latent 16 => seeds need
train --seed -1 => run.seed
train --steps 1e30 => run.steps
train --steps ten => run.steps
train --steps '' => run.steps
train --layers 2.5 => circuit.layers
train --layers 1000000 => circuit.layers
train --latent 41 => 41 wires
train --latent 39 => amplitudes
train --latent 99999999999999999999999 => autoencoder.latent
train --latent 40 --layers 200 --backend qumode --set circuit.cutoff=12 => amplitudes
train --latent 40 --layers 200 --search sampled --set search.slots=16 => amplitudes
train --latent 500000000000 --set circuit.encoding=amplitude => amplitudes
train --latent 100000 --backend qumode --set circuit.encoding=amplitude => wires
train --backend qumode --set circuit.cutoff=1000 => circuit.cutoff
train --backend photon => qumode
train --c-ae nan => c_ae
train --c-ae 0,5 => c_ae
train --shots 1e12 => noise.shots
train --learner sac => learner.type
train --memory lstm --set memory.size=1000 => memory.size
train --engine torch => run.engine
train --device tpu => run.device
train --simulator qiskit => simulator.name
train --env CartPol-v1 => CartPole-v1
train --env '' => env.id
train --env nowhere:Thing-v0 => nowhere
train --env :Thing-v0 => env.id
train --env Pendulum-v1 --learner dqn => continuous
train --learner evolution --set env.max_steps=100000 => rollout_steps
train --set layers=2 => circuit.layers
train --set circuit.layers => KEY=VALUE
train --set = => no such setting
train --set critic.hidden=4,0 => critic.hidden
train --set learner.learning_rate=inf => learning_rate
train --set learner.num_envs=65536 --set learner.rollout_steps=65536 --seeds 64 => memory
train --set run.memory_gb=0.001 => memory
train --set autoencoder.mode=hot --set pretrain.observations=1M --seeds 65536 => seeds need
train --set env.divide_by=1,2 => env.divide_by
train --set env.kwargs=3 => env.kwargs
train --set env.kwargs.gravity=9 => gravity
train --set env.kwargs.a=nan => env.kwargs
train --set env.kwargs.max_episode_steps=1000000000000 => env.max_steps
train --set env.module_folder=caf\udce9 => UTF-8
train --env qrltui/Radio-v0 --set env.kwargs.channels=1000000 => channels
train --env qrltui/Recall-v0 --set env.kwargs.delay=1000000000 => delay
train --env qrltui/Drones-v0 --set env.agents=1000000 => env.agents
train --env MiniGrid-Empty-5x5-v0 --set env.kwargs.size=100000 => size
train --env MiniGrid-Empty-Random-5x5-v0 --set env.kwargs.size=3 => env.
train bell-builder --set env.target=ghz99 => 6 qubits
train bell-builder --set env.target=0,0,0,0 => zero
train bell-builder --set env.target=9**9**9**9,1 => finite
train --set 'circuit.gates=RY(x0) 0; RX(w0) 7' => no such wire
train --set 'circuit.gates=RY(x0) 0; RX(w999999999) 0' => weights
train --set 'circuit.gates=RY(x0 0' => cannot read
train --set circuit.genome=1-4-2 => unknown code
train --set circuit.custom=nowhere:build => nowhere
train --set circuit.readouts=Z99 => circuit.readouts
train --latent 11 --set noise.damping=0.1 => 10 qubits
"""

FLAGS = f"""
trian => No such command
train --bogus => --bogus
train --seeds => --seeds
train cartpole-qbit => cartpole-qubit
resume good --steps 1 => --steps
resume good --steps lots => steps
resume good --steps 4096 --memory-gb nan => memory_gb
resume good --steps 4096 --budget -1 => budget
resume good --set circuit.layers=9 => circuit.layers
stop good => not training
list --learner sac => learner
presets --learner sac => learner
settings extra => extra
doctor --fix => --fix
show good --seed 99 --view latent => seed
show good --view everything => --view
watch nothing => nothing
replay good --seed 99 => seed
replay good --speed 0 => --speed
replay good --speed nan => speed
replay good --episode -1 => --episode
replay good --recorded yesterday => recorded
eval good --episodes 0 => --episodes
eval good --episodes 99999999999 => --episodes
eval good --cutoff 1000000 => cutoff
eval good --shots -5 => shots
eval good --set noise.photon_loss=0.1 => qumodes
eval good --engine torch => engine
diagnose --draws 99999999999 => draws
diagnose --widths 2,x => widths
diagnose --depths 100000 => depths
diagnose cartpole-classical => circuit
verify good --observations 0 => observations
verify good --observations 99999999999 => observations
verify good --seeds -1 => seeds
robustness good --episodes 1e9 => episodes
robustness good --depolarizing 2 => depolarizing
robustness good --shots many => shots
export good -f pdfx => pdfx
export good -f qasm2 --observation 1,2 => observation
export good -f qasm2 --observation nan,0,0,0 => observation
export good -f qasm2 --observation {"[" * 3000} => observation
export good --seed 99 => seed
overlay good --window 0 => --window
overlay good nothing => nothing
delete good => --yes
delete good nothing --yes => nothing
pretrain --ae none => autoencoder
pretrain --schedule slow => schedule
bench --repeats 0 => --repeats
bench --seconds nan => seconds
bench --seeds 0 => seeds
compare good --window 0 => window
compare good --threshold nan => threshold
compare good --window 5 --floor 5 --optimum 5 => optimum
compare good --top 0 => top
compare good:7 => seed
compare good:{"9" * 5000} => good
reproduce fig99 => fig99
reproduce fig5 --seeds 0 => seeds
reproduce fig5 --only nothing => nothing
sweep cartpole-qubit => nothing varies
sweep --vary circuit.layers=1,,2 => empty value
sweep --vary circuit.layers=1,0 => circuit.layers
sweep --vary learner.gamma=log:0:1:4 => log range
sweep --vary learner.gamma=uniform:0:1:1000000000 => points
sweep --vary run.seed=int:0:999 --vary circuit.layers=int:1:200 => variants
sweep --vary learner.gamma=uniform:0:1 --samples 99999999999 => samples
sweep --vary circuit.layers=1,2 --samples 5 => different variants
sweep --vary run.engine=jax,tensorflow => cannot vary
sweep grid --seeds 9 => cannot change
sweep grid --report --map a,b => map
sweep grid --report --window -1 => window
"""

NAMES = f"""
train --name good => taken
train --name '' => name
train --name .. => name
train --name ../outside => name
train --name good/inner => inside
train --name .qrltui => name
train --name 'a\x1b[2Jb' => name
train --name caf\udce9 => name
train --name {"n" * 300} => too long
rename good bad => taken
rename good ../outside => name
rename nothing other => nothing
delete . --yes => no run
delete '' --yes => no run
delete grid/.. --yes => no run
show {"n" * 5000} => no run
show '[/b]' => [/b]
show caf\udce9 => no run
sweep --vary circuit.layers=1,2 --name good => taken
sweep --vary circuit.layers=1,2 --name grid => exists
sweep {"n" * 5000} => no sweep
"""

PATHS = f"""
train absent.toml => absent.toml
train runs => runs
train {"n" * 5000}.toml => too long
train --runs-dir notes.txt => notes.txt
train --runs-dir notes.txt/runs => notes.txt
train --set autoencoder.pretrained=notes.txt => notes.txt
train --set autoencoder.pretrained=runs/good/views.npz => pretrain
train maze-qubit --set env.layout=/dev/zero => regular file
train maze-qubit --set env.layout=runs => regular file
train maze-qubit --set env.layout=~nobody-at-all/a.txt => cannot read
train bell-builder --set env.target=notes.txt => env.target
pretrain --out notes.txt => exists
pretrain --out absent/a.npz => absent
compare absent.csv => absent.csv
compare good --window 5 -o notes.txt => notes.txt
compare good --window 5 -o absent/a.png => absent
compare good --window 5 -o a.docx => a.docx
compare good --window 5 -o {"n" * 300}.png => nnn
export good -f qasm3 -o notes.txt => notes.txt
export good -f qasm3 -o notes.txt/a.qasm => notes.txt
export good -f qasm3 -o {"n" * 300}.qasm => nnn
replay good --save notes.txt => notes.txt
robustness good -o notes.txt => notes.txt
sweep grid --report -o notes.txt => notes.txt
import absent => absent
import notes.txt => notes.txt
import runs => runs
import {"n" * 300} => nnn
"""

CONFIGS = UNREADABLE | {
    "empty": ("", "no settings"),
    "a pipe": (os.mkfifo, "regular file"),
    "a link to itself": (lambda path: path.symlink_to(path.name), "cannot read"),
    "YAML": ("circuit:\n  layers: 3\n", "line 1"),
    "JSON": ('{"circuit": {"layers": 3}}', "line 1"),
    "cut off": ('[env]\nid = "Cart', "Cart"),
    "Python's True": ("[circuit]\nreupload = True\n", "lower case"),
    "a decimal comma": ("[learner]\ngamma = 0,9\n", "decimal point"),
    "curly quotes": ("[env]\nid = “CartPole-v1”\n", "straight quotes"),
    "a Windows path": ('[env]\nlayout = "C:\\mazes\\a.txt"\n', "forward slashes"),
    "a key twice": ("[run]\nseeds = 1\nSeeds = 2\n", "twice"),
    "no section": ("layers = 3\n", "circuit.layers"),
    "a list of tables": ("[[circuit]]\nlayers = 3\n", "circuit"),
    "a date": ("[run]\nsteps = 2024-01-01\n", "run.steps"),
    "5,000 digits": (f"[run]\nseeds = {'9' * 5000}\n", "too long"),
    "deep lists": ("a = " + "[" * 100_000, "nested"),
    "deep keys": (".".join("a" * 3000) + " = 1", "nested"),
    "100,000 layers": (f"[critic]\nhidden = {[1] * 100_000}", "critic.hidden"),
    "20,000 gates": (f'[circuit]\ngates = "{"RY(x0) 0; RX(w0) 0;" * 10_000}"', "10,000 gates"),
    "a newer format": ("format = 99\n[run]\nseeds = 1\n", "99"),
    "extends itself": ('extends = "a.toml"\n', "extends"),
    "extends a number": ("extends = 3\n", "extends"),
    "a NUL in a path": ('[env]\nid = "qrltui/Maze-v0"\nlayout = "a\\u0000b"\n', "env.layout"),
}
HARMLESS_CONFIGS = {
    "from Windows": ("\ufeff\r\n[Circuit]\r\n\r\nLAYERS = 7\r\n", "layers = 7"),
    "a word in capitals": ('[circuit]\nbackend = "QUMODE"', '"qumode"'),
    "gates in lower case": ('[circuit]\ngates = "ry(X0) 0; cnot 0 1; rx(W0) 1"', "3 gates"),
    "all the memory there is": ("[run]\nmemory_gb = 1e308", "1e+308"),
}
SWEEPS = {
    "no axes": ("[sweep]\nsamples = 3\n", "nothing varies"),
    "one value": ('[sweep.vary]\n"circuit.layers" = 3\n', "list of values"),
    "an empty list": ('[sweep.vary]\n"circuit.layers" = []\n', "values"),
    "a value twice": ('[sweep.vary]\n"circuit.layers" = [1, 1]\n', "twice"),
    "a date": ('[sweep.vary]\n"circuit.layers" = [1, 2024-01-01]\n', "circuit.layers"),
    "an unknown key": ('[sweep.vary]\n"circuit.layer" = [1, 2]\n', "circuit.layers"),
    "an unknown option": ("[sweep]\nsample = 3\n", "samples"),
    "vary as a list": ("[sweep]\nvary = [1, 2]\n", "not a table"),
    "an unknown preset": ('[sweep]\npreset = ["a"]\n', "preset"),
    "2,000 values": (f'[sweep.vary]\n"run.seed" = {[*range(2000)]}\n', "1,024"),
    "a falling range": ('[sweep.vary]\n"learner.gamma" = "uniform:1:0"\n', "rise"),
}
MAZES = UNREADABLE | {
    "empty": ("", "start"),
    "a pipe": (os.mkfifo, "regular file"),
    "ragged": ("S..\n.T\n", "row 2"),
    "two starts": ("S.S\n..T\n", "one start"),
    "no target": ("S..\n...\n", "no target"),
    "walled in": ("S#.\n#.T\n", "no path"),
    "digits": ("S01\n10T\n", "'0'"),
    "spaces for floor": ("S  #\n#  T\n", "line 1"),
    "900 a side": (("ST".ljust(900, ".") + "\n") * 900, "at most 32"),
}
HARMLESS_MAZES = {
    "from Windows": ("\ufeff\r\ns.#\r\n\r\n..t\r\n", "S.#/..T"),
    "from a spreadsheet": ('sep=;\n"S";".";"#";;\n".";".";"G";;\n;;;;\n', "S.#/..T"),
}
CURVES = UNREADABLE | {
    "empty": ("", "empty"),
    "only a header": ("seed,return\n", "no episodes"),
    "no returns": ("seed,loss\n0,1\n", "'return'"),
    "NaN": ("return\n1\nnan\n", "line 3"),
    "a row of totals": ("seed,return\n0,1\nTotal,1\n", "line 3"),
    "a short row": ("seed,return\n0,1\n0\n", "line 3"),
    "an ambiguous mark": ("seed;return\n0;1,234\n", "thousands"),
    "an episode twice": ("episode,return\n0,1\n0,2\n", "twice"),
    "a seed of 30 digits": (f"seed,return\n{10**30},1\n", "whole number"),
    "an open quote": ('return\n"' + "1\n" * 200_000, "CSV"),
    "zeros": (bytes(100_000), "'return'"),
}
HARMLESS_CURVES = {
    "from a spreadsheet": ("\ufeffResults;\r\nSeed;Return\r\n\r\n0;1,5\r\n0;2,5\r\n", "AULC"),
    "one row": ("return\n1\n", "AULC"),
    "constant": ("return\n" + "0\n" * 200, "AULC"),
}
GZIPPED = {
    "halved": (gzip.compress(b"return\n" + NOISE.hex().encode())[:999], "gzip"),
    "not packed": ("return\n1\n", "gzip"),
}


def damaged(path: str, *lines: str, said: str, status: int = 2) -> list[Case]:
    """Each damage in turn, with the commands taking turns."""
    return [
        Case(
            "damaged runs", lines[turn % len(lines)], said, status, f"{path} {label}", path, damage
        )
        for turn, (label, damage) in enumerate(DAMAGES.items())
    ]


def edited(path: str, old: str, new: str, line: str, said: str, status: int = 2) -> Case:
    return Case("damaged runs", line, said, status, new[:40], path, partial(replaced, old, new))


BAD, RESUME = "runs/bad", "resume bad --steps 4096"
DAMAGED = [
    *damaged(f"{BAD}/config.toml", "show bad", "eval bad", RESUME, "export bad", said="bad"),
    *damaged(f"{BAD}/task.json", "eval bad", "show bad", "compare bad", RESUME, said="task.json"),
    *damaged(f"{BAD}/status.json", "show bad", "show bad --json", said="damaged"),
    *damaged("runs/grid/sweep.json", "sweep grid", "sweep grid --report", said="grid"),
    # One damaged run hides no other.
    *damaged(f"{BAD}/config.toml", "list", said="good", status=0),
    *damaged(f"{BAD}/status.json", "list --json", said="good", status=0),
    *damaged(f"{BAD}/task.json", "list", said="good", status=0),
    # The weights and the scores are not in these.
    *damaged(f"{BAD}/views.npz", "show bad", said="finished", status=0),
    *damaged(f"{BAD}/metrics.csv", "compare bad --window 5", said="AULC", status=0),
    *(
        Case("damaged runs", line, "bad", 2, label, f"{BAD}/checkpoints", partial(in_each, damage))
        for line, (label, damage) in zip(
            ("eval bad", RESUME, "replay bad", "verify bad", "export bad -f script"),
            DAMAGES.items(),
            strict=True,
        )
    ),
    Case("damaged runs", "compare bad", "episodes.csv", 2, "noise", f"{BAD}/episodes.csv", NOISE),
    Case("damaged runs", "list", "good", 0, "a terabyte of config", f"{BAD}/config.toml", huge),
    Case("damaged runs", "list", "good", 0, "a terabyte of status", f"{BAD}/status.json", huge),
    Case("damaged runs", "show bad", "task.json", 2, "a terabyte", f"{BAD}/task.json", huge),
    edited(f"{BAD}/config.toml", "format = 1", "format = 99", "show bad", "99"),
    edited(f"{BAD}/config.toml", "layers = 1", "layers = 9", "eval bad", "config.toml"),
    edited(f"{BAD}/config.toml", "latent = 2", "latent = 99999999999", "show bad", "bad"),
    edited(f"{BAD}/status.json", '"finished"', '"dancing"', "list", "damaged", 0),
]

DRY, MAZE = "train a.toml --dry-run", "train maze-qubit --dry-run --set env.layout=a.txt"
CASES = [
    *lines("settings", SETTINGS),
    *lines("flags", FLAGS),
    *lines("names", NAMES),
    *lines("paths", PATHS),
    *files("configs", "train a.toml", "a.toml", CONFIGS),
    *files("configs", DRY, "a.toml", HARMLESS_CONFIGS, 0),
    *files("sweep files", "sweep a.toml", "a.toml", SWEEPS),
    *files("mazes", "train maze-qubit --set env.layout=a.txt", "a.txt", MAZES),
    *files("mazes", MAZE, "a.txt", HARMLESS_MAZES, 0),
    *files("curves", "compare a.csv", "a.csv", CURVES),
    *files("curves", "compare a.csv --window 1 --floor 0 --optimum 9", "a.csv", HARMLESS_CURVES, 0),
    *files("curves", "compare a.csv.gz", "a.csv.gz", GZIPPED),
    # Any number picks a start.
    Case("flags", f"replay good --episode {10**30}", "", 0),
    *DAMAGED,
]
