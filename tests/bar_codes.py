"""Frames that show their own number, in a way that survives a stream's compression."""

import numpy as np

BITS = 12


def picture(number):
    """A bar code of the frame number."""
    return np.array([255 * (number >> bit & 1) for bit in range(BITS)], np.uint8).repeat(8)[None].repeat(96, axis=0)


def read_number(row):
    return sum(1 << bit for bit in range(BITS) if row[round((bit + 0.5) * len(row) / BITS)] > 0.5)


def numbers_in(stack):
    return [read_number(frame[0, frame.shape[1] // 2]) for frame in stack.split(3)]
