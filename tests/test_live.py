"""Live sources, on real HTTP streams that the tests serve on loopback."""

import threading
import time
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count, islice
from pathlib import Path
from statistics import median

import cv2
import numpy as np
import pytest
from bar_codes import numbers_in, picture, read_number
from helpers import model_with, record_inputs, threads_named

from ultralytics_temporal import TemporalError
from ultralytics_temporal.engine import connection, live


class Camera(ThreadingHTTPServer):
    """Motion JPEG. Each connection starts at the next hundred, and `lengths` says when it is cut."""

    def __init__(self, period, lengths):
        super().__init__(("127.0.0.1", 0), Handler)
        self.period, self.lengths, self.first, self.sent = period, iter(lengths), 0, {}
        self.url = f"http://user:hunter2@127.0.0.1:{self.server_port}/live"
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.05}, daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        camera = self.server
        probing = not self.headers["User-Agent"].startswith("Lavf")  # before FFmpeg, stock asks if it is an image
        length = 0 if probing else next(camera.lengths, None)
        self.send_response(503 if length is None else 200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        first, start = camera.first, time.monotonic()
        camera.first += 100 * bool(length)
        with suppress(OSError):
            for number in range(first, first + (length or 0)):
                jpeg = cv2.imencode(".jpg", picture(number))[1].tobytes()
                time.sleep(max(start + (number - first) * camera.period - time.monotonic(), 0))
                camera.sent[number] = time.monotonic()
                self.wfile.write(
                    b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n" % (len(jpeg), jpeg)
                )

    def log_message(self, *_):
        pass


class Webcam:
    """In place of `cv2.VideoCapture`: 10 frames a second, from a driver that reports nothing about them."""

    def __init__(self, _index):
        self.start, self.numbers = time.monotonic(), count()

    def read(self):
        number = next(self.numbers)
        time.sleep(max(self.start + number / 10 - time.monotonic(), 0))
        return True, np.dstack([picture(number)] * 3)

    def get(self, _property):
        return 0.0

    def release(self):
        pass


@pytest.fixture
def camera(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    cameras = []
    yield lambda *lengths, period=0.01: (cameras.append(Camera(period, lengths)), cameras[-1])[1]
    for each in cameras:
        each.shutdown()
        each.server_close()


def test_a_slow_consumer_skips_results_while_windows_keep_their_spacing_and_the_delay_does_not_grow(camera):
    stream, model, others = camera(1100), model_with((-4, -2, 0, 1)), threads_named("camera")
    stacks, frames, delays = record_inputs(model), [], []
    with closing(model.predict(stream.url, stream=True, conf=0.99)) as results:
        for result in results:
            frames.append(result.frame)
            delays.append(time.monotonic() - stream.sent[result.frame])
            assert read_number(result.orig_img[0, :, 0] / 255) == result.frame
            if result.frame >= 1000:
                break
            time.sleep(3 * stream.period)
    assert list(map(numbers_in, stacks)) == [[max(n - 4, 0), max(n - 2, 0), n, n + 1] for n in frames]
    assert len(frames) < 400
    assert median(delays[-30:]) < median(delays[10:40]) + 0.5  # a queue would have grown by 20 s
    assert threads_named("camera") <= others


def test_a_camera_that_loses_its_signal_starts_afresh_while_the_other_goes_on(camera, log):
    shaky, steady, model = camera(20, 60), camera(400), model_with((-1, 0))
    Path("both.streams").write_text(f"\ufeff{shaky.url}\r\n\r\n{steady.url}\r\n", encoding="utf-8")
    stacks, seen = record_inputs(model), []
    options = {"stream": True, "stream_buffer": True, "verbose": True, "save": True, "save_frames": True}
    with closing(model.track("both.streams", tracker="bytetrack.yaml", max_det=1, **options)) as results:
        for result in results:
            seen.append((result.camera, result.frame))
            if (0, 30) in seen and (1, 30) in seen:
                break
    windows = [[numbers_in(s) for s, (index, _) in zip(stacks, seen, strict=False) if index == i] for i in (0, 1)]
    assert windows[0][18:22] == [[17, 18], [18, 19], [100, 100], [100, 101]]
    assert windows[1] == [[max(n - 1, 0), n] for n in range(len(windows[1]))]
    lost, going_on = (tracker.frame_id for tracker in model.predictor.trackers)
    assert (lost - len(windows[0]), going_on - len(windows[1])) in ((-20, 0), (-20, 1))
    names = [file.name for file in Path().rglob("*_frames/*.jpg")]
    assert all(any(str(each.server_port) in n and n.endswith("_25.jpg") for n in names) for each in (shaky, steady))
    assert any("lost its signal after frame 19" in line for line in log)
    assert "hunter2" not in "".join([*log, *names, result.path])


@pytest.mark.parametrize(("webcam", "keys", "back"), [(False, {}, 2), (True, {}, 2), (False, {"fps": 15}, 3)])
def test_a_source_without_timestamps_is_timed_unless_its_rate_is_given(camera, monkeypatch, webcam, keys, back):
    if webcam:
        monkeypatch.setattr(cv2, "VideoCapture", Webcam)
    source, model = 0 if webcam else camera(100, period=0.1).url, model_with((-6, 0), fps=30)
    stacks = record_inputs(model)
    with closing(model.predict(source, stream=True, stream_buffer=True, conf=0.99, **keys)) as results:
        frames = [result.frame for result in islice(results, 8)]
    assert list(map(numbers_in, stacks)) == [[max(n - back, frames[0]), n] for n in frames]


@pytest.mark.parametrize(("lengths", "message"), [((), "Cannot read"), ((15,), "No frame from")])
def test_a_dead_stream_ends_with_a_message(camera, monkeypatch, lengths, message):
    monkeypatch.setattr(live, "GIVE_UP_SECONDS", 2)
    with pytest.raises(TemporalError, match=rf"{message} http://user:\*\*\*@127"):
        model_with((-1, 0)).predict(camera(*lengths).url)


def test_a_stream_that_stalls_with_its_connection_open_does_not_hang(camera, monkeypatch):
    monkeypatch.setattr(connection, "SILENCE_SECONDS", 0.3)
    monkeypatch.setattr(live, "GIVE_UP_SECONDS", 2)
    with pytest.raises(live.StreamError):
        model_with((-1, 0)).predict(camera(3, period=4).url)


def test_a_file_in_a_streams_list_ends_with_its_last_frame(coded_video):
    Path("one.streams").write_text(str(coded_video))
    results = model_with((-1, 0, 1), fps=30).predict("one.streams", stream_buffer=True, vid_stride=2)
    assert [result.frame for result in results] == [1, 3, 5, 7, 9, 11]


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("rtsp://admin:p@ss:1@cam/1", "rtsp://admin:***@cam/1"),
        ("http://cam:81/v?user=a&Password=x1&rate=5", "http://cam:81/v?user=a&Password=***&rate=5"),
        ("rtsp://cam:554/main", "rtsp://cam:554/main"),
    ],
)
def test_passwords_are_masked(url, shown):
    assert live.masked(url) == shown
