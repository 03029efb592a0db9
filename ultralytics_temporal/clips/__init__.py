"""Pixels: videos, frame folders, the frame cache and live history."""
