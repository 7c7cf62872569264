"""The plan for pretraining an autoencoder by itself. No engine is loaded."""

from .config import Choices
from .envs.errors import InputError
from .plan import Plan, make_plan
from .store.autoencoders import KEY


def pretraining_plan(choices: Choices) -> Plan:
    if choices.get("autoencoder.type") == "none":
        raise InputError("there is no autoencoder to pretrain. Choose a type.", "autoencoder.type")
    return make_plan(choices | {"autoencoder.mode": "hot", KEY: ""})
