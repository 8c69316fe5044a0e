"""The controller's calls to the suggestion services and the DB manager."""
