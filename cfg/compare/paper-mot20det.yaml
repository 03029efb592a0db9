# The rows of Tables III to VI of Quan et al., arXiv 2506.20550. docs/paper.md lists how this differs from the paper.
#   yolo-temporal compare cfg=paper-mot20det.yaml

data: mot20det.yaml
imgsz: 640
epochs: 500
seeds: 1

arms:
  # Table III: adjacent frames
  tiny 1 frame: {model: yolov7-tiny.yaml, frames: 1}
  tiny 3 frames: {model: yolov7-tiny.yaml, frames: 3, step: 1, fusion: early}
  tiny 5 frames: {model: yolov7-tiny.yaml, frames: 5, step: 1, fusion: early}
  tiny 7 frames: {model: yolov7-tiny.yaml, frames: 7, step: 1, fusion: early}
  tiny 9 frames: {model: yolov7-tiny.yaml, frames: 9, step: 1, fusion: early}
  # Table IV: spaced frames
  tiny 3 frames step 3: {model: yolov7-tiny.yaml, frames: 3, step: 3, fusion: early}
  tiny 4 frames step 2: {model: yolov7-tiny.yaml, frames: 4, step: 2, fusion: early}
  tiny 5 frames step 2: {model: yolov7-tiny.yaml, frames: 5, step: 2, fusion: early}
  tiny 4 frames uneven: {model: yolov7-tiny.yaml, offsets: [-6, -3, -1, 0], fusion: early}
  # Table V: a grouped first Conv
  tiny 3 frames grouped: {model: yolov7-tiny.yaml, frames: 3, step: 1, fusion: grouped}
  tiny 7 frames grouped: {model: yolov7-tiny.yaml, frames: 7, step: 1, fusion: grouped}
  tiny 3 frames step 3 grouped: {model: yolov7-tiny.yaml, frames: 3, step: 3, fusion: grouped}
  # Table VI: the full model
  v7 1 frame: {model: yolov7.yaml, frames: 1}
  v7 3 frames: {model: yolov7.yaml, frames: 3, step: 1, fusion: early}
  v7 5 frames: {model: yolov7.yaml, frames: 5, step: 1, fusion: early}
  v7 7 frames: {model: yolov7.yaml, frames: 7, step: 1, fusion: early}
  v7 9 frames: {model: yolov7.yaml, frames: 9, step: 1, fusion: early}
  v7 3 frames step 3: {model: yolov7.yaml, frames: 3, step: 3, fusion: early}
  v7 7 frames step 3: {model: yolov7.yaml, frames: 7, step: 3, fusion: early}
  v7 3 frames step 3 grouped: {model: yolov7.yaml, frames: 3, step: 3, fusion: grouped}
  v7 7 frames step 3 grouped: {model: yolov7.yaml, frames: 7, step: 3, fusion: grouped}
