"""Label readers: one a format, all giving `Annotations`."""
