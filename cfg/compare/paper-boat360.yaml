# The rows of Table IX of Quan et al., arXiv 2506.20550. Bring its BOAT360 data, or your own:
#   yolo-temporal compare cfg=paper-boat360.yaml data=clips.yaml

imgsz: 1472 # the paper's 1452, rounded up to the stride
epochs: 500
seeds: 1

arms:
  tiny 1 frame: {model: yolov7-tiny.yaml, frames: 1}
  tiny 3 frames: {model: yolov7-tiny.yaml, frames: 3, step: 1, fusion: early}
  tiny 5 frames: {model: yolov7-tiny.yaml, frames: 5, step: 1, fusion: early}
  tiny 7 frames: {model: yolov7-tiny.yaml, frames: 7, step: 1, fusion: early}
  tiny 9 frames: {model: yolov7-tiny.yaml, frames: 9, step: 1, fusion: early}
  v7 1 frame: {model: yolov7.yaml, frames: 1}
  v7 3 frames: {model: yolov7.yaml, frames: 3, step: 1, fusion: early}
  v7 5 frames: {model: yolov7.yaml, frames: 5, step: 1, fusion: early}
  v7 7 frames: {model: yolov7.yaml, frames: 7, step: 1, fusion: early}
  v7 9 frames: {model: yolov7.yaml, frames: 9, step: 1, fusion: early}
