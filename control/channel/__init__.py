"""What the concertina gait is made of. docs/reference/concertina.md explains it."""
