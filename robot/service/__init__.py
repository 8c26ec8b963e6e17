"""The processes of the running service, and the supervisor that starts them."""
