# A detector small enough to train in a second, with the two plain Convs that every YOLO starts with.
nc: 1
backbone:
  - [-1, 1, Conv, [8, 3, 2]]
  - [-1, 1, Conv, [16, 3, 2]]
  - [-1, 1, Conv, [32, 3, 2]]
  - [-1, 1, Conv, [40, 3, 1]]
head:
  - [[3], 1, Detect, [nc]]
reg_max: 4
