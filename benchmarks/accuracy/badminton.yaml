# Every arm gets the crops, augmentation, loss weights and schedule of small-fast.yaml. Only the window differs.
imgsz: 640
samples: 32000
epochs: 20
label_step: [1, 5]
val: False # validate once, at the end
plots: False
seeds: 3

arms:
  small-fast: {cfg: small-fast.yaml}
  early step 1: {cfg: small-fast.yaml, fusion: early, frames: 3, step: 1, lr0: [0.0005, 0.002]}
  early step 3: {cfg: small-fast.yaml, fusion: early, frames: 3, step: 3, lr0: [0.0005, 0.002]}
