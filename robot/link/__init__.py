"""The messages, and both ends of the command socket that carries them."""
