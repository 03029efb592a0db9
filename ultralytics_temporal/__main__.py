"""`python -m ultralytics_temporal` is `yolo-temporal`."""

from .cli import main

main()
