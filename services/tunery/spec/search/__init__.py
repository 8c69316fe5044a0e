"""An experiment as the algorithms see it, and the earlier results that it starts from."""
