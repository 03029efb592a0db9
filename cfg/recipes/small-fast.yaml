frames: 5
