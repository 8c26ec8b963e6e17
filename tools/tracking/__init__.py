"""Ground truth from a video of tags: `snakebot track`."""
