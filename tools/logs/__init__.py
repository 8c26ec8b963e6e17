"""Reading, analysing and replaying logs."""
