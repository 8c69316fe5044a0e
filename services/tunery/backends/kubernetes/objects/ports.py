"""Where an install's servers listen."""

from tunery.spec.checks.suggestion_pod import EARLY_STOPPING, SUGGESTION

SUGGESTION_PORTS = {SUGGESTION: 6789, EARLY_STOPPING: 6788}
"""By container. Katib fixed them."""

TLS_OFFSET = 1000
"""With TLS on, a gRPC server takes it this far above its plain port, which probes and port-forwards use."""

READS_PORT = 6791
"""The DB manager's HTTP port, which users reach through the API server."""
TRIAL_UID_HEADER = "Tunery-Trial-Uid"
"""Only someone who may read a Trial knows its uid, so that is the credential for reading its points."""
