"""Run an exported detection model on a video with only ONNX Runtime, NumPy and OpenCV.

    yolo-temporal export model=best.pt format=onnx
    python examples/onnx_video.py best.onnx match.mp4

The video should have about the frame rate of the training clips. If it does not, scale the offsets.
"""

import ast
import json
import sys
from collections import deque
from collections.abc import Iterator

import cv2
import numpy as np
import onnxruntime

CONF, IOU = 0.25, 0.5

session = onnxruntime.InferenceSession(sys.argv[1])
metadata = session.get_modelmeta().custom_metadata_map
window = json.loads(metadata["temporal"])
height, width = ast.literal_eval(metadata["imgsz"])
names = ast.literal_eval(metadata["names"])


def prepare(frame: np.ndarray) -> tuple[np.ndarray, float, tuple[int, int]]:
    """The frame's channels, letterboxed, with the scale and the left and top padding."""
    scale = min(height / frame.shape[0], width / frame.shape[1])
    h, w = round(frame.shape[0] * scale), round(frame.shape[1] * scale)
    top, left = (height - h) // 2, (width - w) // 2
    boxed = np.full((height, width, 3), 114, np.uint8)
    boxed[top : top + h, left : left + w] = cv2.resize(frame, (w, h))
    converted = cv2.cvtColor(boxed, cv2.COLOR_BGR2GRAY if window["gray"] else cv2.COLOR_BGR2RGB)
    return np.stack(cv2.split(converted)), scale, (left, top)


def padded_frames(path: str) -> Iterator[tuple]:
    """The prepared frames, with the first and the last repeated as far as the window reaches past them."""
    capture, prepared = cv2.VideoCapture(path), None
    while (frame := capture.read()[1]) is not None:
        repeats = 1 if prepared else 1 - min(window["offsets"])
        prepared = prepare(frame)
        yield from [prepared] * repeats
    yield from [prepared] * max(window["offsets"])


history: deque[np.ndarray] = deque(maxlen=max(window["offsets"]) - min(window["offsets"]) + 1)
for count, (channels, scale, padding) in enumerate(padded_frames(sys.argv[2]), 1):
    history.append(channels)
    if count < history.maxlen:
        continue
    stack = np.concatenate([history[offset - min(window["offsets"])] for offset in window["offsets"]])
    rows = session.run(None, {"images": stack[None] / np.float32(255)})[0][0].T  # x, y, w, h, then a score a class
    sizes, scores, classes = rows[:, 2:4] / scale, rows[:, 4:].max(axis=1), rows[:, 4:].argmax(axis=1)
    boxes = np.hstack([(rows[:, :2] - padding) / scale - sizes / 2, sizes])
    kept = cv2.dnn.NMSBoxesBatched(boxes, scores, classes, CONF, IOU)
    found = [(names[classes[i]], round(float(scores[i]), 3), boxes[i].round(1).tolist()) for i in kept]
    print(f"frame {count - history.maxlen}: {found}")
