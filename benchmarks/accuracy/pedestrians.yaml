imgsz: 320
crop: 160
samples: 16000
epochs: 10
optimizer: AdamW
cos_lr: True
nbs: 16
warmup_epochs: 0.5
warmup_bias_lr: 0.0
close_mosaic: 0
label_step: [1, 5]
val: False
plots: False
seeds: 8

arms:
  crowd: {cfg: crowd.yaml, lr0: [0.0005, 0.001]}
  one frame: {frames: 1, lr0: [0.0005, 0.001]}
