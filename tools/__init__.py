"""The snakebot command and all behind it that is not firmware: the client, the simulator, the lab and more."""
