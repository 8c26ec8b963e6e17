"""`snakebot install`: what makes a Raspberry Pi start the firmware at boot."""
