"""Track in several cameras with one model, which may look ahead. Each camera has a feed of its own.

python examples/several_cameras.py best.pt left.mp4 right.mp4
"""

import sys

import cv2

from ultralytics_temporal import YOLO

model = YOLO(sys.argv[1])
cameras = {}
for source in sys.argv[2:]:
    capture = cv2.VideoCapture(source)
    cameras[source] = capture, model.feed(fps=capture.get(cv2.CAP_PROP_FPS) or None, track=True, verbose=False)

while cameras:
    for source, (capture, feed) in list(cameras.items()):
        ok, frame = capture.read()
        for result in feed.push(frame) if ok else feed.flush():
            tracks = result.boxes.id.int().tolist() if result.boxes.is_track else []
            print(f"{source} frame {result.frame}: tracks {tracks}")
        if not ok:
            del cameras[source]
