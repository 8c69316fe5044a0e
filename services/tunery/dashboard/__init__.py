"""Web pages that show experiments: served live, or written to one file."""
