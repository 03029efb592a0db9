# For small, fast objects: balls, shuttles, far drones. docs/results.md has the evidence.
#   yolo-temporal train cfg=small-fast.yaml model=yolo26n.pt data=clips.yaml

frames: 5
step: auto
fusion: motion

imgsz: 1280 # shrinking the frame erases an object of a few pixels; for smaller video, give its own width
crop: 320 # smaller crops show too little of the clutter that the object must be told from
scale: 0.1 # zooming out erases it too
cls: 2.0 # the hard part is finding it, not drawing its box

optimizer: AdamW
lr0: 0.001
cos_lr: True
nbs: 16
warmup_epochs: 0.5
warmup_bias_lr: 0.0
close_mosaic: 0
