"""DQN and REINFORCE as a script has them: a batched PennyLane circuit under PyTorch.

Each learner is a generator of updates, which yields the steps that an update has learned from.
"""

import copy
from collections import deque
from collections.abc import Iterator
from random import Random
from typing import Any

import gymnasium
import numpy as np
import pennylane as qml
import torch
from baseline_ppo import Settings
from torch import nn


class Circuit(nn.Module):
    """The circuits "cz" and "reup", with input weights and a weight for each action."""

    def __init__(self, settings: Settings, weights: dict[str, np.ndarray]) -> None:
        super().__init__()
        # On tensors this small, more threads only wait for each other.
        torch.set_num_threads(1)
        chosen, (layers, qubits) = settings.circuit, weights["input_weights"].shape
        axes = (qml.RY, qml.RZ) if chosen.ansatz == "cz" else (qml.RX, qml.RY, qml.RZ)
        self.angles = nn.Parameter(torch.tensor(weights["circuit"]).view(-1, qubits, len(axes)))
        self.scales = nn.Parameter(torch.tensor(weights["input_weights"]))
        self.head = nn.Parameter(torch.tensor(weights["head/weights"]))
        self.chosen, self.divisors = chosen, torch.tensor(settings.env.divide_by or [1.0])
        products = [map(int, word.split("Z")[1:]) for word in chosen.readouts.split()]
        observables = [qml.prod(*map(qml.Z, product)) for product in products]

        def rotate(angles: torch.Tensor) -> None:
            for wire in range(qubits):
                for gate, angle in zip(axes, angles[wire], strict=True):
                    gate(angle, wire)

        @qml.qnode(qml.device("default.qubit", qubits), interface="torch", diff_method="backprop")
        def readouts(inputs: torch.Tensor, angles: torch.Tensor) -> Any:
            for layer in range(layers):
                if chosen.ansatz == "cz":
                    qml.AngleEmbedding(inputs[:, layer], range(qubits), "X")
                rotate(angles[layer])
                for wire in range(qubits):
                    qml.CZ([wire, (wire + 1) % qubits])
                if chosen.ansatz == "reup":
                    qml.AngleEmbedding(inputs[:, layer], range(qubits), "X")
            if chosen.ansatz == "reup":
                rotate(angles[-1])
            return [qml.expval(observable) for observable in observables]

        self.readouts = readouts

    def forward(self, observations: Any) -> torch.Tensor:
        seen = torch.as_tensor(np.asarray(observations, np.float32)) / self.divisors
        inputs = self.scales * seen[:, None]
        inputs = inputs.tanh() if self.chosen.input_map == "tanh" else inputs
        found = torch.stack(self.readouts(inputs, self.angles), dim=1).float()
        return self.head * ((1 + found) / 2 if self.chosen.readout_map == "unit" else found)

    def optimizer(self, learner: Settings) -> torch.optim.Optimizer:
        factors = {self.angles: 1, self.scales: learner.input_rate, self.head: learner.output_rate}
        groups = [{"params": [w], "lr": learner.learning_rate * by} for w, by in factors.items()]
        return torch.optim.Adam(groups, amsgrad=learner.optimizer == "amsgrad")


def make_env(settings: Settings) -> gymnasium.Env:
    return gymnasium.make(settings.env.id, max_episode_steps=settings.env.max_steps)


def dqn(settings: Settings, circuit: Circuit) -> Iterator[int]:
    """A random action needs no circuit, which at the start spares a call on most steps."""
    learner, chosen, env, random = settings.learner, settings.dqn, make_env(settings), Random(0)
    target, optimizer = copy.deepcopy(circuit), circuit.optimizer(learner)
    loss_of = {"squared": nn.MSELoss, "huber": nn.HuberLoss}[chosen.loss]()
    replay: deque = deque(maxlen=chosen.replay)
    seen, epsilon, steps = env.reset(seed=0)[0], chosen.epsilon_start, 0
    while True:
        for _ in range(learner.rollout_steps):
            action = random.randrange(env.action_space.n)
            if random.random() >= epsilon:
                with torch.no_grad():
                    action = int(circuit([seen]).argmax())
            after, reward, terminated, truncated, _ = env.step(action)
            replay.append((seen, action, reward, after, not terminated))
            seen, steps = after, steps + 1
            if terminated or truncated:
                seen = env.reset()[0]
                epsilon = max(epsilon * chosen.epsilon_factor, chosen.epsilon_end)
        batch = random.choices(replay, k=learner.minibatch)
        states, actions, rewards, afters, goes_on = zip(*batch, strict=True)
        with torch.no_grad():
            later = torch.tensor(goes_on) * target(afters).max(dim=1).values
        taken = circuit(states)[range(len(batch)), actions]
        optimizer.zero_grad()
        loss_of(taken, torch.tensor(rewards) + learner.gamma * later).backward()
        optimizer.step()
        if steps % chosen.target_steps == 0:
            target.load_state_dict(circuit.state_dict())
        yield learner.rollout_steps


def reinforce(settings: Settings, circuit: Circuit) -> Iterator[int]:
    """The episodes of a batch are played side by side, and each stops at its end."""
    learner = settings.learner
    envs = [make_env(settings) for _ in range(learner.num_envs)]
    optimizer = circuit.optimizer(learner)
    while True:
        playing = {env: env.reset()[0] for env in envs}
        episodes: dict[gymnasium.Env, list] = {env: [] for env in envs}
        while playing:
            with torch.no_grad():
                actions = torch.multinomial(circuit(list(playing.values())).softmax(dim=1), 1)
            for (env, seen), action in zip(list(playing.items()), actions, strict=True):
                playing[env], reward, terminated, truncated, _ = env.step(int(action))
                episodes[env].append((seen, int(action), reward))
                if terminated or truncated:
                    del playing[env]
        gains = []
        for episode in episodes.values():
            returns = [0.0]
            for _, _, reward in reversed(episode):
                returns.append(reward + learner.gamma * returns[-1])
            own = np.array(returns[:0:-1])
            gains.extend((own - own.mean()) / (own.std() + 1e-8))
        states, taken, _ = zip(*(step for one in episodes.values() for step in one), strict=True)
        log_policy = circuit(states).log_softmax(dim=1)[range(len(taken)), taken]
        optimizer.zero_grad()
        (-(log_policy * torch.tensor(gains)).mean()).backward()
        optimizer.step()
        yield len(taken)
