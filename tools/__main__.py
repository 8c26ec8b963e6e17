"""`python -m tools` is `snakebot`."""

from tools.cli import main

main()
