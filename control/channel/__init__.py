"""What the concertina gait is made of. docs/concertina.md explains it."""
