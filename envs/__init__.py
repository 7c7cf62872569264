"""Environments. Importing this package registers ours with Gymnasium."""

import gymnasium

MAZE = "qrltui/Maze-v0"
CUED_MAZE = "qrltui/CuedMaze-v0"
LAKE = "qrltui/FrozenLake-v0"
RADIO = "qrltui/Radio-v0"
RECALL = "qrltui/Recall-v0"
PO_CARTPOLE = "qrltui/POCartPole-v0"
PO_CARTPOLE_HARD = "qrltui/POCartPoleHard-v0"
OFFLOADING = "qrltui/Offloading-v0"
DRONES = "qrltui/Drones-v0"
BUILDER = "qrltui/Builder-v0"

gymnasium.register(MAZE, f"{__name__}.maze:MazeEnv", max_episode_steps=100)
gymnasium.register(CUED_MAZE, f"{__name__}.maze:CuedMazeEnv", max_episode_steps=100)
gymnasium.register(LAKE, f"{__name__}.lake:LakeEnv", max_episode_steps=100)
gymnasium.register(RADIO, f"{__name__}.radio:RadioEnv", max_episode_steps=100)
gymnasium.register(BUILDER, f"{__name__}.builder:BuilderEnv", max_episode_steps=20)
gymnasium.register(RECALL, f"{__name__}.recall:RecallEnv")
for _id in (PO_CARTPOLE, PO_CARTPOLE_HARD):
    gymnasium.register(
        _id,
        f"{__name__}.hidden_cartpole:HiddenCartPoleEnv",
        max_episode_steps=200,
        kwargs={"view": _id},
    )
for _id in (OFFLOADING, DRONES):
    gymnasium.register(_id, f"{__name__}.teaming:make_team", kwargs={"env_id": _id})
