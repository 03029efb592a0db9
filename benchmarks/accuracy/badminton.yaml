# Every arm gets the size, crops, augmentation, loss weights and schedule of small-fast.yaml. Only the window differs.
samples: 32000
epochs: 10
label_step: [1, 5]
val: False # validate once, at the end
plots: False
deterministic: False
seeds: 3

arms:
  small-fast: {cfg: small-fast.yaml}
  early step 1: {cfg: small-fast.yaml, fusion: early, frames: 3, step: 1, lr0: [0.0005, 0.001, 0.002]}
  early step 3: {cfg: small-fast.yaml, fusion: early, frames: 3, step: 3, lr0: [0.0005, 0.002]}
  looking ahead: {cfg: small-fast.yaml, offsets: [-2, -1, 0, 1, 2], lr0: 0.002}
  superframe: {cfg: small-fast.yaml, fusion: superframe, frames: 3, step: 1, lr0: [0.0005, 0.002]}
