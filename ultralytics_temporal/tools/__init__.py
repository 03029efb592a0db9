"""The modes that `yolo-temporal` adds to those of `yolo`."""
