# For small, fast objects: balls, shuttles, far drones. docs/results.md has the evidence.
#   yolo-temporal train cfg=small-fast.yaml model=yolo26n.pt data=clips.yaml

frames: 5
step: auto
fusion: motion
crop: 160

scale: 0.1 # zooming out erases an object of a few pixels
cls: 2.0 # the hard part is telling it from clutter, not drawing its box

optimizer: AdamW
lr0: 0.002
cos_lr: True
nbs: 16
warmup_epochs: 0.5
warmup_bias_lr: 0.0
close_mosaic: 0
