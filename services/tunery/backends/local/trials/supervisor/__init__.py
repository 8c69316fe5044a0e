"""The process that leads one attempt. It is forked for each, so these modules import very little."""
