import random
from fractions import Fraction
from itertools import islice

import av
import cv2
import numpy as np
import pytest
from helpers import coded_frames, model_with, number_of, write_coded_video
from PIL import Image

from ultralytics_temporal import TemporalError
from ultralytics_temporal.clips.cache import FrameCache
from ultralytics_temporal.clips.images import image_clips
from ultralytics_temporal.clips.pixels import fitted_shape
from ultralytics_temporal.clips.video import VideoClip


def encode(path, codec="libx264", options=None, times=range(44), container_options=None, skip_packets=0):
    with av.open(str(path), "w", options=container_options) as container:
        options = options or {"g": "6", "bf": "2", "crf": "4"}
        stream = container.add_stream(codec, 30, options, height=96, width=128, bit_rate=2_000_000)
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


def test_a_video_in_an_unknown_codec_is_refused(tmp_path):
    path = encode(tmp_path / "a.avi")
    path.write_bytes(path.read_bytes().replace(b"H264", b"zzzz"))
    with pytest.raises(TemporalError, match=r"a\.avi is in a codec that FFmpeg cannot decode"):
        VideoClip(path)


def test_a_title_that_is_not_utf_8_does_not_matter(tmp_path):
    path = encode(tmp_path / "a.avi")
    path.write_bytes(path.read_bytes().replace(b"Lavf", "Café".encode("cp1252")))
    assert number_of(next(VideoClip(path).read([30]))) == 30


def test_a_video_of_one_frame_has_no_rate(tmp_path):
    clip = VideoClip(write_coded_video(tmp_path / "a.mp4", 1))
    assert (len(clip.numbers), clip.fps) == (1, None)
    assert np.allclose(next(clip.read([0])), coded_frames(1)[0], atol=60)


@pytest.mark.parametrize(
    "colours", ["", ":colorprim=bt2020:transfer=arib-std-b67:colormatrix=bt2020nc"], ids=["sdr", "hlg"]
)
def test_ten_bit_hevc_under_a_name_in_another_script(tmp_path, colours):
    if colours and cv2.__version__ < "5":
        pytest.skip("OpenCV 4 leaves HDR colours as they are")
    path = tmp_path / "試合 матч.MOV"
    with av.open(str(path), "w") as container:
        options = {"x265-params": f"keyint=6:log-level=none{colours}", "crf": "6"}
        stream = container.add_stream("libx265", 30, options, height=96, width=128, pix_fmt="yuv420p10le")
        for image in coded_frames(20):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, format="bgr24")))
        container.mux(stream.encode())
    clip = VideoClip(path)
    for number, frame in enumerate(plain_decode(path)):
        assert cv2.absdiff(next(clip.read([number])), frame).mean() < 2
    assert len(clip.numbers) == 20


@pytest.mark.parametrize("kind", ["16-bit", "turned"])
def test_16_bit_and_exif_turned_stills_are_read_upright_in_8_bits(tmp_path, kind):
    for number, frame in enumerate(coded_frames(3)):
        if kind == "16-bit":
            cv2.imwrite(f"{number}.png", frame.astype(np.uint16) * 257)
        else:
            (exif := Image.Exif())[274] = 6
            Image.fromarray(np.rot90(frame)[..., ::-1]).save(f"{number}.JPG", exif=exif, quality=98, subsampling=0)
    (clip,) = image_clips(tmp_path.glob("?.*"), None)
    assert clip.shape == (96, 128)
    assert np.allclose(list(clip.read(clip.numbers)), coded_frames(3), atol=4)


def test_training_and_prediction_see_the_real_awkward_files_as_opencv_does(shared):
    model = model_with((-1, 0))
    for path in sorted((shared / "data" / "videos").iterdir()):
        frames = FrameCache().frames(clip := VideoClip(path), fitted_shape(clip.shape, 64))
        results = model.predict(path, stream=True, vid_stride=11, conf=0.99)
        for result, truth in zip(results, islice(plain_decode(path), 10, None, 11), strict=True):
            assert cv2.absdiff(result.orig_img, truth).mean() < 0.5, (path, result.frame)
        small = cv2.resize(truth, frames.shape[::-1])
        assert cv2.absdiff(frames.read([result.frame])[0], small).mean() < 0.5, path
