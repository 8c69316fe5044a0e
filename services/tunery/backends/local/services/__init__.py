"""An experiment's services as processes of this machine."""
