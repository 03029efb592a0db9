import random
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from helpers import coded_frames, model_with, number_of, write_coded_video

from ultralytics_temporal import TemporalError
from ultralytics_temporal.clips.video import VideoClip


def encode(path, codec="libx264", options=None, times=range(44), container_options=None, skip_packets=0):
    with av.open(str(path), "w", options=container_options) as container:
        stream = container.add_stream(codec, 30, options=options or {"g": "6", "bf": "2", "crf": "4"})
        stream.height, stream.width, stream.bit_rate = 96, 128, 2_000_000
        packets = []
        for time, image in zip(times, coded_frames(len(times)), strict=True):
            frame = av.VideoFrame.from_ndarray(image, format="bgr24")
            frame.pts, frame.time_base = time, Fraction(1, 30)
            packets += stream.encode(frame)
        container.mux([*packets, *stream.encode()][skip_packets:])
    return path


def plain_decode(path):
    capture = cv2.VideoCapture(str(path))
    while (frame := capture.read()[1]) is not None:
        yield frame


FILES = {
    "b-frames.mp4": {},
    "b-frames.mkv": {},
    "b-frames.ts": {},
    "b-frames.avi": {},
    "open-gop.mp4": {"options": {"x264-params": "open-gop=1:keyint=6:bframes=3:b-adapt=0:scenecut=0", "crf": "4"}},
    "mpeg4.avi": {"codec": "mpeg4", "options": {"g": "6", "bf": "2"}},
    "variable rate.mp4": {"times": [n + 5 * (n // 10) for n in range(44)]},
    "late start.MP4": {"times": range(300, 344)},
    "starts mid-gop.mkv": {"options": {"g": "6", "bf": "0", "crf": "4"}, "skip_packets": 2},
    "starts mid-gop.ts": {"options": {"g": "6", "bf": "0", "crf": "4"}, "skip_packets": 2},
}


@pytest.mark.parametrize("name", FILES)
def test_random_access_gives_the_frames_of_a_plain_sequential_decode(tmp_path, name):
    path = encode(tmp_path / name, **FILES[name])
    truth = [number_of(frame) for frame in plain_decode(path)]
    clip = VideoClip(path)
    assert len(clip.numbers) == len(truth) >= 38
    assert clip.fps == pytest.approx(30, abs=0.4)
    assert [number_of(next(clip.read([number]))) for number in clip.numbers] == truth
    assert [number_of(frame) for frame in clip.read([1, 2, 30, 37])] == [truth[n] for n in (1, 2, 30, 37)]
    assert [number_of(result.orig_img) for result in model_with((-1, 0)).predict(path, batch=16)] == truth


def test_real_awkward_files_match_a_plain_sequential_decode(shared):
    paths = sorted((shared / "data" / "videos").iterdir())
    assert paths
    for path in paths:
        clip = VideoClip(path)
        wanted = sorted({0, len(clip.numbers) - 1, *random.Random(0).sample(clip.numbers, 2)})
        truth = [frame if number in wanted else None for number, frame in enumerate(plain_decode(path))]
        assert len(clip.numbers) == len(truth), path
        for number, frame in zip(wanted, clip.read(wanted), strict=True):
            assert cv2.absdiff(frame, truth[number]).mean() < 0.5, (path, number)


@pytest.mark.parametrize("name", ["a.mp4", "faststart.mp4", "a.mkv", "a.avi"])
def test_a_truncated_video_is_refused(tmp_path, name):
    path = encode(tmp_path / name, container_options={"movflags": "faststart"} if "fast" in name else None)
    with av.open(str(path)) as container:
        cut = [packet.pos + packet.size // 2 for packet in container.demux() if packet.size][25]
    path.write_bytes(path.read_bytes()[:cut])
    with pytest.raises(TemporalError, match=f"{name} is truncated.*Copy it again"):
        VideoClip(path)


def test_a_video_cut_between_two_packets_is_refused_but_predicts_as_far_as_it_goes(tmp_path, log):
    path = encode(tmp_path / "a.mp4", options={"bf": "0", "crf": "4"}, container_options={"movflags": "faststart"})
    with av.open(str(path)) as container:
        cut = [packet.pos for packet in container.demux()][25]
    path.write_bytes(path.read_bytes()[:cut])
    with pytest.raises(TemporalError, match="truncated"):
        VideoClip(path)
    assert [number_of(result.orig_img) for result in model_with((-1, 0)).predict(path)] == list(range(25))
    assert any("truncated" in line for line in log)


@pytest.mark.parametrize("content", [b"", b"not a video" * 100])
def test_a_file_that_is_no_video_is_refused(tmp_path, content):
    (tmp_path / "a.mp4").write_bytes(content)
    with pytest.raises(TemporalError, match=r"a\.mp4"):
        VideoClip(tmp_path / "a.mp4")


def test_a_video_of_one_frame_has_no_rate(tmp_path):
    clip = VideoClip(write_coded_video(tmp_path / "a.mp4", 1))
    assert (len(clip.numbers), clip.fps) == (1, None)
    assert np.allclose(next(clip.read([0])), coded_frames(1)[0], atol=60)
