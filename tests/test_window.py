import subprocess
import sys

import pytest
from helpers import expected
from hypothesis import given
from hypothesis import strategies as st

from ultralytics_temporal import TemporalError, Window
from ultralytics_temporal.clips.history import History
from ultralytics_temporal.keys import override, split_keys

offset_lists = st.sets(st.integers(-12, 12), max_size=6).flatmap(lambda offsets: st.permutations([*offsets | {0}]))


@pytest.mark.parametrize(
    ("keys", "offsets", "channels"),
    [
        ({}, (-2, -1, 0), 9),
        ({"frames": 1}, (0,), 3),
        ({"frames": 4, "step": 3}, (-9, -6, -3, 0), 12),
        ({"offsets": [1, 0, -6]}, (1, 0, -6), 9),
        ({"frames": 32, "gray": True}, tuple(range(-31, 1)), 32),
        ({"fusion": "superframe", "step": 2}, (-2, 0, 2), 3),
    ],
)
def test_keys_describe_the_window(keys, offsets, channels):
    window = Window.from_keys(keys)
    assert (window.offsets, window.channels) == (offsets, channels)


@pytest.mark.parametrize(
    ("base", "keys", "result"),
    [
        (Window((-4, -2, 0), "early"), {"frames": 2}, Window((-2, 0), "early")),
        (Window((-3, -2, -1, 0), gray=True), {"step": 2}, Window((-6, -4, -2, 0), gray=True)),
        (Window((-6, -1, 0)), {"fusion": "early"}, Window((-6, -1, 0), "early")),
        (Window((-2, 0, 2), "superframe"), {"fusion": "motion"}, Window((-4, -2, 0))),
    ],
)
def test_keys_change_only_what_they_name_of_a_checkpoints_window(base, keys, result):
    assert Window.from_keys(keys, base) == result


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"offsets": [-2, -1]}, "lacks 0"),
        ({"offsets": [-1, -1, 0]}, "repeats"),
        ({"offsets": [-1.5, 0]}, "whole numbers"),
        ({"offsets": [-5000, 0]}, "too far"),
        ({"offsets": list(range(33))}, "at most 32"),
        ({"offsets": [-1, 0], "frames": 2}, "cannot stand beside"),
        ({"frames": 0}, "from 1 to 32"),
        ({"frames": 33}, "from 1 to 32"),
        ({"frames": True}, "whole number"),
        ({"step": 0}, "at least 1"),
        ({"fusion": "superframe", "frames": 5}, "three grey frames"),
        ({"fusion": "moton"}, "Did you mean 'motion'"),
        ({"gray": "yes"}, "gray=True"),
        ({"crop": 10}, "at least 64"),
        ({"frame": 3}, "Did you mean 'frames'"),
        ({"grey": True}, "Did you mean 'gray'"),
    ],
)
def test_an_impossible_key_is_refused_with_its_fix(keys, message):
    with pytest.raises(TemporalError, match=message):
        split_keys(keys)


def test_one_spelling_of_the_window_replaces_the_other_from_a_recipe():
    assert override({"offsets": [-1, 0], "crop": 96}, {"frames": 5}) == {"crop": 96, "frames": 5}
    assert override({"frames": 5, "step": 2}, {"offsets": [-1, 0]}) == {"offsets": [-1, 0]}


@pytest.mark.parametrize(
    ("fps", "offsets"), [(None, (-3, -1, 0, 2)), (25, (-3, -1, 0, 2)), (60, (-6, -2, 0, 4)), (10, (-2, -1, 0, 1))]
)
def test_a_window_keeps_its_duration(fps, offsets):
    assert Window((-3, -1, 0, 2), fps=30).at_rate(fps).offsets == offsets


@given(offset_lists, st.floats(1, 240))
def test_scaling_keeps_frames_distinct_and_in_their_order(offsets, fps):
    scaled = Window(offsets, fps=30).at_rate(fps).offsets
    assert scaled[offsets.index(0)] == 0
    assert [sorted(scaled).index(offset) for offset in scaled] == [sorted(offsets).index(offset) for offset in offsets]


@given(offset_lists, st.integers(1, 30))
def test_history_gives_every_frame_the_window_that_training_gives_it(offsets, length):
    window, history = Window(offsets), History(Window(offsets))
    ready = [item for number in range(length) for item in history.push(number, number)] + history.flush()
    assert ready == [(target, expected(target, offsets, length)) for target in range(length)]
    assert ready == [(target, window.frame_numbers(target, 0, length - 1)) for target in range(length)]


def test_version_1_metadata_is_read_and_written_unchanged():
    stored = {"version": 1, "offsets": [-6, -1, 0], "fusion": "early", "gray": True, "fps": 25.0}
    window = Window.from_metadata(stored, "best.pt")
    assert (window, window.fps) == (Window((-6, -1, 0), "early", True), 25)
    assert window.to_metadata() == stored


@pytest.mark.parametrize(("stored", "message"), [({"version": 2}, "Upgrade"), ({"version": 1}, "cannot be read")])
def test_newer_or_broken_metadata_is_refused(stored, message):
    with pytest.raises(TemporalError, match=f"best.pt.*{message}"):
        Window.from_metadata(stored, "best.pt")


def test_the_window_needs_neither_torch_nor_ultralytics():
    code = "import sys, ultralytics_temporal.window; assert not {'torch', 'ultralytics'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
