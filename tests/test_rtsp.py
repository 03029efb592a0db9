"""An H.264 camera behind a real RTSP server, MediaMTX, on loopback."""

import shutil
import socket
import subprocess
import threading
import time
from contextlib import closing, contextmanager
from itertools import count, islice
from pathlib import Path

import av
import pytest
from bar_codes import numbers_in, picture
from helpers import model_with, record_inputs
from ultralytics.utils import YAML

from ultralytics_temporal import TemporalError

pytestmark = pytest.mark.skipif(not shutil.which("mediamtx"), reason="mediamtx is not installed")


@pytest.fixture
def url():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    user = {"user": "user", "pass": "hunter2", "permissions": [{"action": "publish"}, {"action": "read"}]}
    settings = {"rtspAddress": address, "rtspTransports": ["tcp"], "authInternalUsers": [user], "paths": {"live": {}}}
    YAML.save(Path("mediamtx.yml"), settings | dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False))
    with subprocess.Popen(["mediamtx", "mediamtx.yml"], stdout=subprocess.PIPE, text=True) as server:
        assert any("listener opened" in line for line in server.stdout)
        yield f"rtsp://user:hunter2@{address}/live"
        server.kill()


@contextmanager
def filming(url, first, fps):
    """Publish the frames from `first` on, until the block ends."""
    stop, started = threading.Event(), threading.Event()

    def publish():
        with av.open(url, "w", format="rtsp", options={"rtsp_transport": "tcp"}) as output:
            stream = output.add_stream("libx264", fps, {"preset": "veryfast", "g": "15"}, width=96, height=96)
            start = time.monotonic()
            for index in count():
                if stop.wait(start + index / fps - time.monotonic()):
                    return
                if packets := stream.encode(av.VideoFrame.from_ndarray(picture(first + index), "gray")):
                    output.mux(packets)
                    started.set()

    (thread := threading.Thread(target=publish)).start()
    try:
        assert started.wait(30)
        yield
    finally:
        stop.set()
        thread.join()


@pytest.mark.parametrize(("fps", "step"), [(25, 1), (60, 2)])
def test_windows_keep_their_duration_and_start_afresh_when_the_camera_is_back(url, fps, step, log):
    model = model_with((-2, -1, 0), fps=30)
    stacks = record_inputs(model)
    with closing(model.predict(url, stream=True, stream_buffer=True, verbose=True, conf=0.99)) as results:
        for first in (0, 2048):
            with filming(url, first, fps):
                next(result for result in results if numbers_in(stacks[-1])[-1] >= first)
                stacks[:] = stacks[-1:]
                assert len(list(islice(results, 39))) == 39
            windows = list(map(numbers_in, stacks))
            start = windows[0][-1]
            assert windows == [[max(n - k * step, start) for k in (2, 1, 0)] for n in range(start, start + 40)]
    assert any("lost its signal" in line for line in log)
    assert "hunter2" not in "".join(log)


def test_a_wrong_password_ends_with_a_message(url):
    with filming(url, 0, 25), pytest.raises(TemporalError, match=r"Cannot read rtsp://user:\*\*\*@.* login"):
        model_with((-1, 0)).predict(url.replace("hunter2", "wrong"))
