"""The start of `yolo-temporal`, and of `python -m ultralytics_temporal`."""

import gc


def main() -> None:
    """Run the command. What PyTorch imports lives to the end, so the collector need never look through it."""
    gc.disable()
    from . import cli

    gc.freeze()
    gc.enable()
    cli.main()


if __name__ == "__main__":
    main()
