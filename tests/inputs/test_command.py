import sys

import pytest

from tests.support import manifests
from tunery.errors import InvalidInput
from tunery.inputs.command import included_lists, input_files
from tunery.inputs.digests import FILE

PROJECT = {
    "train.py": "import json, numpy, tunery, model\nfrom lib.data import load",
    "model.py": "def build():\n    import layers",
    "layers.py": "import model",
    "lib/__init__.py": "",
    "lib/data.py": "from . import sizes\nfrom .deep.more import x",
    "lib/sizes.py": "",
    "lib/deep/more.py": "",
    "lib/unused.py": "",
    "tool/__main__.py": "",
    "src/other.py": "",
    "scripts/run.sh": '# python model.py\npython "$(dirname "$0")/inner.py" < data.csv >> out.csv\n. run.sh',
    "scripts/inner.py": "",
    **dict.fromkeys(["data.csv", "out.csv", "my data.csv", "a.yaml", "b.yaml", "c.yaml", "shards/1"], ""),
}
TRAINING = {"train.py", "model.py", "layers.py", "lib/__init__.py", "lib/data.py", "lib/sizes.py"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    for name, text in PROJECT.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def experiment(command, inputs=None, **template):
    template |= {"command": command, "readsParams": True}
    return manifests.experiment(manifests.with_template(template, inputs=inputs))


def found(folder, *arguments, **options):
    return {name.removeprefix(FILE) for name in input_files(experiment(*arguments, **options), folder)}


@pytest.mark.parametrize(
    ("command", "names"),
    [
        ([sys.executable, "./train.py"], {*TRAINING, "lib/deep/more.py"}),
        (["python", "-m", "lib.sizes"], {"lib/__init__.py", "lib/sizes.py"}),
        (["python", "-m", "tool"], {"tool/__main__.py"}),
        (["python", "-c", "import layers; layers.main()"], {"layers.py", "model.py"}),
        (["/bin/sh", "scripts/run.sh"], {"scripts/run.sh", "scripts/inner.py", "data.csv"}),
        (["sh", "-c", "cd src && python other.py data.csv >out.csv"], {"src/other.py", "data.csv"}),
        (["train", "--data=data.csv", "--also", "my data.csv"], {"data.csv", "my data.csv"}),
        (["train", "--out=out.csv", "--log-file", "c.yaml", "--held-out", "data.csv"], {"data.csv"}),
        (["train", "--config=${trialParameters.x}.yaml"], {"a.yaml", "b.yaml"}),
        (["train", "shards", "/dev/zero", "/proc/uptime", "absent.csv", "x" * 5000], set()),
    ],
)
def test_a_command_names_files_and_their_imports(folder, command, names):
    assert found(folder, command) == names


def test_variables_name_files_and_folders_to_import_from(folder):
    env = {"DATA": "data.csv", "PYTHONPATH": "src"}

    assert found(folder, ["python", "-m", "other"], env=env) == {"data.csv", "src/other.py"}


def test_the_user_adds_files_and_takes_them_away(folder):
    inputs = {"include": ["shards", "[ab].yaml"], "ignore": ["./lib/", "model.py"]}

    assert found(folder, ["train.py"], inputs) == {"train.py", "layers.py", "shards/1", "a.yaml", "b.yaml"}
    with pytest.raises(InvalidInput, match=r"spec.inputs.include\[0\]: .*shrads matches no file"):
        found(folder, ["train"], {"include": ["shrads"]})


def test_a_new_file_in_an_included_folder_is_a_change(tmp_path):
    including = experiment(["train"], {"include": ["."]})
    (tmp_path / "1").touch()
    before = included_lists(including, tmp_path)
    (tmp_path / "2").touch()

    assert included_lists(including, tmp_path) != before
