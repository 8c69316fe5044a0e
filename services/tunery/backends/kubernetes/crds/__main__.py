import sys
from pathlib import Path

from tunery.backends.kubernetes.crds.definitions import crd_files

for name, text in crd_files().items():
    Path(sys.argv[1], name).write_text(text)
