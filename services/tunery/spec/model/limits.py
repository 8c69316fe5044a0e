"""How large a manifest may be. Each limit is far above real use, and is there to bound time and memory."""

MAX_BYTES = 4 * 1024 * 1024
"""Of a file, and of its text once aliases are expanded."""
MAX_DOCUMENTS = 1_000
MAX_DEPTH = 64
MAX_VALUES = 200_000
"""Keys, scalars, lists and mappings in a file, once aliases are expanded."""
MAX_PARAMETERS = 1_000
MAX_PARALLEL_TRIALS = 1_000
MAX_METRICS = 1_000
MAX_OBJECTIVES = 8
MAX_CONSTRAINTS = 16
MAX_INITIAL_POINTS = 1_000
MAX_EARLIER_SOURCES = 100
MAX_WISHES = 500
MAX_TRIALS_IN_A_WISH = 1_000
DEFAULT_FINALISTS, MAX_FINALISTS = 3, 20
DEFAULT_REPEATS, MAX_REPEATS = 5, 100
MAX_EARLIER_RESULTS = 500
MAX_EARLIER_BYTES = 128 * 1024
"""Of a warm start's results as JSON: they are stored in the experiment, which is written often."""
MAX_COUNT = 2**31 - 1
"""Counts are sent as int32."""
MAX_PROBLEMS = 100
"""How many are listed for one file."""
MAX_CONFIG_BYTES = 256 * 1024
