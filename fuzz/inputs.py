"""Fuzzes the search for a command's files, and their digests: python fuzz/inputs.py -max_total_time=60

Any command is searched, and any content of a script or a configuration has a digest.
"""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["tunery.inputs"]):
    from tunery.inputs.command import input_files
    from tunery.inputs.files import file_digest
    from tunery.spec.model.parse import parse_experiment

NAMES = ["a.py", "a.sh", "a.yaml", "a.toml", "a"]
PIECES = [
    *NAMES,
    " ",
    "\n",
    "-m ",
    "cd ",
    "import ",
    "from ",
    ".",
    "..",
    "/",
    ">",
    "'",
    "$",
    "#!",
    "print(",
    ")",
]
PIECES += ["${trialParameters.x}", "--out=", "def f():", "[", ": ", "&a ", "*a", "f'{x}'"]
X = {"name": "x", "parameterType": "categorical", "feasibleSpace": {"list": NAMES}}
SPEC = {"objective": {"type": "minimize", "objectiveMetricName": "loss"}, "parameters": [X]}
EXPERIMENT = parse_experiment(
    {"metadata": {"name": "a"}, "spec": SPEC | {"trialTemplate": {"command": ["a"]}}}
)
FOLDER = tempfile.TemporaryDirectory()


def check(data):
    text = "".join(PIECES[byte % len(PIECES)] if byte > 127 else chr(byte) for byte in data)
    for name in NAMES:
        Path(FOLDER.name, name).write_text(text)
    template = EXPERIMENT.spec.trial_template.model_copy(update={"command": [text, *NAMES]})
    experiment = EXPERIMENT.model_copy(
        update={"spec": EXPERIMENT.spec.model_copy(update={"trial_template": template})}
    )
    for path in input_files(experiment, Path(FOLDER.name)).values():
        assert file_digest(path)


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
