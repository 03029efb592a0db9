# Stock's augmentation, loss weights and optimizer=auto (AdamW at 0.002 here), with the schedule fitted to a short run.
imgsz: 640
crop: 160
samples: 16000
epochs: 10
nbs: 16
warmup_epochs: 0.3
close_mosaic: 0
label_step: [1, 5]
val: False
plots: False
seeds: 1

arms:
  one frame: {frames: 1}
  motion: {frames: 3}
  motion with MuSGD: {frames: 3, optimizer: MuSGD, lr0: 0.01, momentum: 0.9, warmup_bias_lr: 0.0} # auto's choice for long runs
  early: {frames: 3, fusion: early}
  superframe: {fusion: superframe}
  motion looking ahead: {offsets: [-2, -1, 0, 1, 2]}
