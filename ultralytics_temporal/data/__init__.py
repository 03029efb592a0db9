"""From a data YAML to augmented stacks of frames."""
