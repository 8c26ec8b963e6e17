"""The process that writes the logs, and the layout of what it writes."""
