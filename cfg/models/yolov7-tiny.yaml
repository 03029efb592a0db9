# YOLOv7-tiny (Wang, Bochkovskiy and Liao, arXiv 2207.02696) in stock Ultralytics modules.
# The head is Ultralytics' anchor-free Detect, not YOLOv7's anchor-based one, so YOLOv7 weights do not load.

nc: 80
activation: nn.LeakyReLU(0.1)

backbone:
  # [from, repeats, module, args]
  - [-1, 1, Conv, [32, 3, 2]] # 0: P1/2
  - [-1, 1, Conv, [64, 3, 2]]
  - [-1, 1, Conv, [32, 1, 1]]
  - [-2, 1, Conv, [32, 1, 1]]
  - [-1, 1, Conv, [32, 3, 1]]
  - [-1, 1, Conv, [32, 3, 1]]
  - [[-1, -2, -3, -4], 1, Concat, [1]]
  - [-1, 1, Conv, [64, 1, 1]] # 7: ELAN, P2/4
  - [-1, 1, nn.MaxPool2d, [2, 2]]
  - [-1, 1, Conv, [64, 1, 1]]
  - [-2, 1, Conv, [64, 1, 1]]
  - [-1, 1, Conv, [64, 3, 1]]
  - [-1, 1, Conv, [64, 3, 1]]
  - [[-1, -2, -3, -4], 1, Concat, [1]]
  - [-1, 1, Conv, [128, 1, 1]] # 14: ELAN, P3/8
  - [-1, 1, nn.MaxPool2d, [2, 2]]
  - [-1, 1, Conv, [128, 1, 1]]
  - [-2, 1, Conv, [128, 1, 1]]
  - [-1, 1, Conv, [128, 3, 1]]
  - [-1, 1, Conv, [128, 3, 1]]
  - [[-1, -2, -3, -4], 1, Concat, [1]]
  - [-1, 1, Conv, [256, 1, 1]] # 21: ELAN, P4/16
  - [-1, 1, nn.MaxPool2d, [2, 2]]
  - [-1, 1, Conv, [256, 1, 1]]
  - [-2, 1, Conv, [256, 1, 1]]
  - [-1, 1, Conv, [256, 3, 1]]
  - [-1, 1, Conv, [256, 3, 1]]
  - [[-1, -2, -3, -4], 1, Concat, [1]]
  - [-1, 1, Conv, [512, 1, 1]] # 28: ELAN, P5/32

head:
  - [-1, 1, Conv, [256, 1, 1]]
  - [-2, 1, Conv, [256, 1, 1]]
  - [-1, 1, nn.MaxPool2d, [5, 1, 2]]
  - [-2, 1, nn.MaxPool2d, [9, 1, 4]]
  - [-3, 1, nn.MaxPool2d, [13, 1, 6]]
  - [[-1, -2, -3, -4], 1, Concat, [1]]
  - [-1, 1, Conv, [256, 1, 1]]
  - [[-1, -7], 1, Concat, [1]]
  - [-1, 1, Conv, [256, 1, 1]] # 37: spatial pyramid pooling
  - [-1, 1, Conv, [128, 1, 1]]
  - [-1, 1, nn.Upsample, [None, 2, nearest]]
  - [21, 1, Conv, [128, 1, 1]]
  - [[-1, -2], 1, Concat, [1]]
  - [-1, 1, Conv, [64, 1, 1]]
  - [-2, 1, Conv, [64, 1, 1]]
  - [-1, 1, Conv, [64, 3, 1]]
  - [-1, 1, Conv, [64, 3, 1]]
  - [[-1, -2, -3, -4], 1, Concat, [1]]
  - [-1, 1, Conv, [128, 1, 1]] # 47: ELAN, P4/16
  - [-1, 1, Conv, [64, 1, 1]]
  - [-1, 1, nn.Upsample, [None, 2, nearest]]
  - [14, 1, Conv, [64, 1, 1]]
  - [[-1, -2], 1, Concat, [1]]
  - [-1, 1, Conv, [32, 1, 1]]
  - [-2, 1, Conv, [32, 1, 1]]
  - [-1, 1, Conv, [32, 3, 1]]
  - [-1, 1, Conv, [32, 3, 1]]
  - [[-1, -2, -3, -4], 1, Concat, [1]]
  - [-1, 1, Conv, [64, 1, 1]] # 57: ELAN, P3/8
  - [-1, 1, Conv, [128, 3, 2]]
  - [[-1, 47], 1, Concat, [1]]
  - [-1, 1, Conv, [64, 1, 1]]
  - [-2, 1, Conv, [64, 1, 1]]
  - [-1, 1, Conv, [64, 3, 1]]
  - [-1, 1, Conv, [64, 3, 1]]
  - [[-1, -2, -3, -4], 1, Concat, [1]]
  - [-1, 1, Conv, [128, 1, 1]] # 65: ELAN, P4/16
  - [-1, 1, Conv, [256, 3, 2]]
  - [[-1, 37], 1, Concat, [1]]
  - [-1, 1, Conv, [128, 1, 1]]
  - [-2, 1, Conv, [128, 1, 1]]
  - [-1, 1, Conv, [128, 3, 1]]
  - [-1, 1, Conv, [128, 3, 1]]
  - [[-1, -2, -3, -4], 1, Concat, [1]]
  - [-1, 1, Conv, [256, 1, 1]] # 73: ELAN, P5/32
  - [57, 1, Conv, [128, 3, 1]] # 74: P3
  - [65, 1, Conv, [256, 3, 1]] # 75: P4
  - [73, 1, Conv, [512, 3, 1]] # 76: P5
  - [[74, 75, 76], 1, Detect, [nc]]
