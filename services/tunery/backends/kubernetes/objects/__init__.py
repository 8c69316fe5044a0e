"""What stored objects say, for both the operator and the client."""
