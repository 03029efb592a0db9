# Every arm gets the augmentation, loss weights and schedule of small-fast.yaml. Only the window differs.
samples: 16000
epochs: 10
label_step: [1, 5]
val: False
plots: False
seeds: 3

arms:
  small-fast: &recipe {cfg: small-fast.yaml, imgsz: 320, crop: 160}
  one frame: {<<: *recipe, frames: 1, lr0: [0.0005, 0.002]}
  early: {<<: *recipe, fusion: early, frames: 3, lr0: [0.0005, 0.002]}
  superframe: {<<: *recipe, fusion: superframe, frames: 3, lr0: [0.0005, 0.002]}
