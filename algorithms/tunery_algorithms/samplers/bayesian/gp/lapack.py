"""Two routines of `scipy.linalg.lapack`, without the 5 MiB of the rest of `scipy.linalg`."""

from tunery_algorithms.importing import without_its_package

_routines = without_its_package("scipy.linalg._flapack")
dpotrf, dtrtri = _routines.dpotrf, _routines.dtrtri
