# For people and other objects that one frame shows well, and that time helps to tell apart where they overlap.
# docs/results.md has the evidence.
#   yolo-temporal train cfg=crowd.yaml model=yolo26n.pt data=clips.yaml

frames: 3
step: 1
fusion: motion

# Without these, a model from fixed cameras does worse than a single frame once the camera moves.
still: 0.4
shake: 0.6
