"""What `snakebot bench` measures. All of it is measured from outside: the firmware has no hooks for it."""
