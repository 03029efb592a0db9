"""Stem surgery, and the window in checkpoints."""
