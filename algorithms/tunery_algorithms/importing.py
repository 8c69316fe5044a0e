"""Search libraries are imported on first use, in whichever thread serves that request."""

import threading

LIBRARY_IMPORT = threading.RLock()
"""Hold it for such an import. Two threads that enter scipy's modules from different sides can deadlock,
which Python resolves by handing one of them a module that is only half loaded."""
