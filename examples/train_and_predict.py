"""Train on videos with a window of three frames, then save a video of the detections.

python examples/train_and_predict.py yolo26n.pt clips.yaml match.mp4 --epochs 50
"""

import argparse

from ultralytics_temporal import YOLO

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model")
parser.add_argument("data")
parser.add_argument("video")
parser.add_argument("--epochs", type=int, default=100)
parser.add_argument("--imgsz", type=int, default=640)
args = parser.parse_args()

model = YOLO(args.model)
metrics = model.train(data=args.data, frames=3, step="auto", epochs=args.epochs, imgsz=args.imgsz)
print(f"mAP50 {metrics.box.map50:.3f} with {model.window}")

for result in model.predict(args.video, save=True, stream=True, verbose=False):
    print(f"frame {result.frame}: {len(result.boxes)} objects")
