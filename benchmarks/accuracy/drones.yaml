# Every arm gets the crops, augmentation, loss weights and schedule of small-fast.yaml. Only the window differs.
imgsz: 320
samples: 6400
epochs: 8
label_step: [1, 5]
val: False
plots: False
seeds: 2

arms:
  small-fast: {cfg: small-fast.yaml}
  one frame: {cfg: small-fast.yaml, frames: 1, lr0: [0.0005, 0.002]}
  early: {cfg: small-fast.yaml, fusion: early, frames: 3, lr0: [0.0005, 0.002]}
  superframe: {cfg: small-fast.yaml, fusion: superframe, frames: 3, lr0: [0.0005, 0.002]}
