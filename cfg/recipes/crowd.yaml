frames: 3
