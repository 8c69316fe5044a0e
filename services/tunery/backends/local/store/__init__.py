"""The home folder: state files, locks and output."""
