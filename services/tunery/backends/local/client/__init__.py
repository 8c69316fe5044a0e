"""What a user reads from a home folder, and does to it."""
