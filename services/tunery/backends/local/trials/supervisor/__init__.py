"""The process that leads an attempt. It is forked, so these modules import very little."""
