"""The "script style" agent: batched PennyLane circuits under PyTorch, at CleanQRL's sizes."""

from itertools import pairwise
from typing import Any

import numpy as np
import pennylane as qml
import torch
from baseline_ppo import Samples, Settings
from torch import nn


class Circuit(nn.Module):
    """Each layer is a scaled RX encoding, RY, RZ and a CZ ring. The outputs are scaled ⟨Z⟩."""

    def __init__(self, qubits: int, layers: int, outputs: int) -> None:
        super().__init__()
        self.input_scales = nn.Parameter(torch.ones(layers, qubits))
        self.angles = nn.Parameter(torch.empty(layers, qubits, 2).uniform_(-np.pi, np.pi))
        self.output_scales = nn.Parameter(torch.ones(outputs))

        @qml.qnode(qml.device("default.qubit", qubits), interface="torch", diff_method="backprop")
        def readouts(inputs: torch.Tensor, scales: torch.Tensor, angles: torch.Tensor) -> Any:
            for layer in range(layers):
                for wire in range(qubits):
                    qml.RX(scales[layer, wire] * inputs[:, wire], wire)
                    qml.RY(angles[layer, wire, 0], wire)
                    qml.RZ(angles[layer, wire, 1], wire)
                for wire in range(qubits):
                    qml.CZ([wire, (wire + 1) % qubits])
            return [qml.expval(qml.Z(wire)) for wire in range(outputs)]

        self.readouts = readouts

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        readouts = self.readouts(inputs, self.input_scales, self.angles)
        return self.output_scales * torch.stack(readouts, dim=1).float()


def perceptron(sizes: list[int]) -> nn.Module:
    stack = [layer for pair in pairwise(sizes) for layer in (nn.Linear(*pair), nn.Tanh())]
    return nn.Sequential(*stack[:-1])


class ScriptAgent:
    def __init__(self, settings: Settings, envs: Any, quantum_critic: bool) -> None:
        torch.manual_seed(0)
        # On tensors this small, more threads only wait for each other.
        torch.set_num_threads(1)
        (qubits,), layers = envs.single_observation_space.shape, settings.circuit.layers
        self.learner = settings.learner
        self.actor = Circuit(qubits, layers, int(envs.single_action_space.n))
        if quantum_critic:
            self.critic = Circuit(qubits, layers, 1)
        else:
            self.critic = perceptron([qubits, *settings.critic.hidden, 1])
        self.parts = {"actor": [*self.actor.parameters()], "critic": [*self.critic.parameters()]}
        self.optimizer = torch.optim.Adam(
            [
                {"params": self.parts["actor"], "lr": settings.learner.learning_rate},
                {"params": self.parts["critic"], "lr": settings.critic.learning_rate},
            ]
        )

    @torch.no_grad()
    def probabilities(self, observations: np.ndarray) -> np.ndarray:
        return self.actor(torch.from_numpy(observations)).softmax(dim=1).numpy()

    @torch.no_grad()
    def values(self, observations: np.ndarray) -> np.ndarray:
        return self.critic(torch.from_numpy(observations)).numpy()[:, 0]

    def loss(self, samples: Samples) -> torch.Tensor:
        policy = torch.distributions.Categorical(logits=self.actor(samples.observation))
        ratio = torch.exp(policy.log_prob(samples.action) - samples.log_probability)
        clipped = ratio.clamp(1 - self.learner.clip, 1 + self.learner.clip)
        surrogate = torch.minimum(ratio * samples.advantage, clipped * samples.advantage)
        error = self.critic(samples.observation)[:, 0] - samples.target
        return (error**2 - surrogate - self.learner.entropy * policy.entropy()).mean()

    def learn(self, samples: Samples) -> dict[str, list[torch.Tensor]]:
        self.optimizer.zero_grad()
        self.loss(Samples(*map(torch.from_numpy, samples))).backward()
        for weights in self.parts.values():
            nn.utils.clip_grad_norm_(weights, self.learner.max_grad_norm)
        self.optimizer.step()
        return {name: [weight.grad for weight in part] for name, part in self.parts.items()}
