"""The usual OpenCV loop. Each array continues the clip, so the model sees its whole window.

python examples/opencv_loop.py best.pt match.mp4
"""

import sys

import cv2

from ultralytics_temporal import YOLO

model = YOLO(sys.argv[1])
capture = cv2.VideoCapture(sys.argv[2])
while (frame := capture.read()[1]) is not None:
    result = model(frame, verbose=False)[0]
    print(f"frame {result.frame}: {len(result.boxes)} objects")
