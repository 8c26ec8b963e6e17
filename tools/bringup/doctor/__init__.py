"""The checks of `snakebot doctor`. None of them writes to a servo."""
