"""What a user reads from a cluster and does to it, with the user's own credentials."""
