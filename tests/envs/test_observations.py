import numpy as np
import pytest
from gymnasium import spaces

from qrltui.envs.errors import InputError
from qrltui.envs.observations import Flattener


def test_tuple_is_one_part_of_one_hots():
    flatten = Flattener(spaces.Tuple([spaces.Discrete(3, start=1), spaces.Discrete(2)]))
    assert [part.kind for part in flatten.parts] == ["numbers"]
    assert flatten((3, 0)).tolist() == [0, 0, 1, 1, 0]


def test_dict_has_a_part_for_each_key_but_text():
    space = spaces.Dict(
        speed=spaces.Box(-9, 9, (2,)),
        view=spaces.Box(0, 255, (9, 11, 3), np.uint8),
        mission=spaces.Text(5),
        gear=spaces.Discrete(4),
    )
    flatten = Flattener(space)
    observation = space.sample()
    flat, parts = flatten(observation), {part.name: part for part in flatten.parts}
    kinds = {name: part.kind for name, part in parts.items()}
    assert kinds == {"speed": "numbers", "view": "image", "gear": "category"}
    np.testing.assert_allclose(flat[parts["speed"].span], observation["speed"])
    np.testing.assert_allclose(flat[parts["view"].span], observation["view"].ravel() / 255)
    assert flat[parts["gear"].span].argmax() == observation["gear"]


def test_pictures_with_channels_first_or_none():
    picture = np.random.default_rng(0).random((3, 10, 12), np.float32)
    flatten = Flattener(spaces.Box(0, 1, picture.shape))
    assert flatten.parts[0].shape == (10, 12, 3)
    np.testing.assert_array_equal(flatten(picture), picture.transpose(1, 2, 0).ravel())
    assert Flattener(spaces.Box(0, 1, (10, 12))).parts[0].shape == (10, 12, 1)
    assert Flattener(spaces.Box(-1, 1, (10, 12))).parts[0].kind == "numbers"


def test_limits_of_a_few_numbers():
    largest = np.finfo(np.float32).max
    box = spaces.Box(np.float32([-3, 1, 0, -largest]), np.float32([2, 5, np.inf, 0]))
    assert Flattener(box).parts[0].limits == (3, 5, None, None)
    assert Flattener(spaces.Box(-128, 5, (40,), np.int8)).parts[0].limits == (128,) * 40
    assert Flattener(spaces.Box(-1, 1, (41,))).parts[0].limits == ()
    assert Flattener(spaces.Discrete(3)).parts[0].limits == ()


def test_text_alone_is_refused():
    with pytest.raises(InputError, match="Box, Discrete"):
        Flattener(spaces.Text(5))
