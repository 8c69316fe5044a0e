"""The manual's links lead somewhere, and its examples work."""

import re
import shlex
import subprocess
import sys
import textwrap

import pytest
import typer.main
import yaml

from tests.support.manifests import experiment
from tests.support.outside import ROOT
from tunery.cli.main import application
from tunery.spec.model.document import field_names
from tunery.spec.model.experiment import ExperimentSpec

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (ROOT / page).read_text())


def numbered(pages, language):
    return [
        pytest.param(block, id=f"{(ROOT / page).relative_to(ROOT)}-{number}")
        for page in pages
        for number, block in enumerate(blocks(page, language))
    ]


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text())


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@each_page
def test_every_link_leads_to_a_file_and_a_heading(page):
    text = re.sub(r"`[^`\n]*`", "code", prose(page))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@pytest.mark.parametrize(
    ("index", "folder"), [("README.md", "docs"), ("docs/reference/README.md", "docs/reference")]
)
def test_an_index_lists_every_page(index, folder):
    index = ROOT / index
    listed = {(index.parent / path).resolve() for path in re.findall(r"\]\(([^)#]+)", index.read_text())}

    assert set((ROOT / folder).glob("*.md")) - listed - {index} == set()


@each_page
def test_no_table_cell_is_a_paragraph(page):
    cells = [cell for row in re.findall(r"(?m)^ *\|.*", prose(page)) for cell in row.strip("| ").split(" | ")]

    assert [cell for cell in cells if len(cell.split()) >= 30] == []


def test_the_generated_pages_are_up_to_date(tmp_path):
    subprocess.run([sys.executable, ROOT / "scripts" / "generate-reference", tmp_path], check=True)
    fresh = {page.name: page.read_text() for page in tmp_path.iterdir()}

    assert fresh
    assert {name: (ROOT / "docs/reference" / name).read_text() for name in fresh} == fresh, (
        "run `make reference`"
    )


def test_the_reference_names_every_variable():
    def variables(files):
        return {name for file in files for name in re.findall(r"\bTUNERY_[A-Z_]*[A-Z]\b", file.read_text())}

    missing = variables((ROOT / "services").rglob("*.py")) - variables((ROOT / "docs/reference").glob("*.md"))

    assert missing == {"TUNERY_FUNCTION"}  # It carries a function's source to its pod, and no user meets it.


def test_every_command_line_names_commands_options_and_examples_that_exist():
    scripts = "".join(block for page in PAGES for block in blocks(page, "sh")).replace("\\\n", "")
    lines = re.findall(r"(?m)^tunery ([^>|&\n]*)", scripts)
    top = typer.main.get_command(application([]))
    assert len(lines) > 20

    for line in lines:
        command, words = top, shlex.split(line, comments=True)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        options = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
        assert {word.partition("=")[0] for word in words if word.startswith("-")} <= options, line
        assert all((ROOT / word).exists() for word in words if word.startswith("examples/")), line


def is_part_of_a_spec(block):
    return set(yaml.safe_load(block)) <= {"spec", *field_names(ExperimentSpec)}


@pytest.mark.parametrize(
    "block", [each for each in numbered(PAGES, "yaml") if is_part_of_a_spec(*each.values)]
)
def test_every_part_of_a_manifest_has_the_right_shape(block):
    part = yaml.safe_load(block)
    whole = yaml.safe_load(blocks("README.md", "yaml")[0])["spec"] | part.get("spec", part)

    assert ExperimentSpec.model_validate(whole, by_name=False, by_alias=True)


@pytest.mark.parametrize("block", [each for each in numbered(PAGES, "yaml") if "kind: Exp" in each.values[0]])
def test_every_whole_manifest_is_valid(block):
    assert experiment(block)


def test_the_readmes_manifest_tunes_the_demos_script(project):
    project.file.write_text(blocks("README.md", "yaml")[0].replace("maxTrialCount: 30", "maxTrialCount: 2"))
    (project.folder / "train.py").write_text((ROOT / "examples/digits/train.py").read_text())

    assert project.run()["status"]["trialsSucceeded"] == 2


def test_the_example_of_pushing_stores_its_point(project):
    [code] = [
        block for block in blocks("docs/reference/metrics.md", "python") if "ReportObservationLog" in block
    ]
    pushing = {"collector": {"kind": "Push"}}
    template = {"command": [sys.executable, "-c", code]}
    project.write(template=template, metricsCollectorSpec=pushing, maxTrialCount=1).run()

    assert project.values(project.trials()[0]) == ["0.25"]


def python(code, folder):
    done = subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("code", numbered(["README.md", "docs/python.md"], "python"))
def test_the_python_examples_print_parameters(code, tmp_path):
    assert python(code, tmp_path).startswith("{")


def test_the_example_of_a_load_test_measures(tmp_path):
    [code] = blocks("docs/reference/load-testing.md", "python")
    body = textwrap.indent(code.replace("seconds=5", "seconds=0.2") + "print(result.calls)", "    ")

    assert int(python(f"import asyncio\nasync def main():\n{body}\nasyncio.run(main())", tmp_path)) > 0


def test_the_architecture_page_names_only_files_that_exist():
    files = [
        str(path)
        for top in ("algorithms", "services", "proto", "tests", "charts", "fuzz")
        for path in (ROOT / top).rglob("*")
    ]
    named = re.findall(r"`([\w/]+(?:/|\.py|\.proto))`", (ROOT / "docs" / "architecture.md").read_text())

    assert len(named) > 100
    assert [name for name in named if not any(f"/{name}" in f"{file}/" for file in files)] == []
