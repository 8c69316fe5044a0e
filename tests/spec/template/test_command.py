"""What a trial's program receives. The commands are run, through real shells."""

import os
import re
import shutil
import subprocess

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.support.manifests import experiment, job, load, with_template
from tunery.spec.template.command import replace_in_words
from tunery.spec.template.render import render_trial_spec
from tunery.spec.template.workload import expand_references, primary_container

X = "${trialParameters.x}"
HOSTILE = """a  b 'c' "d" $(echo e) `echo f` $HOME $(HOME) $$ \\ \\n * ; & # )"""
SHELLS = [shell for shell in ("sh", "bash") if shutil.which(shell)]


def container(command, args=None, value="0.1"):
    text = with_template({"trialSpec": job({"name": "main", "command": command, "args": args})})
    return primary_container(render_trial_spec(experiment(text), "trial", {"x": value}))


def words_of(rendered):
    words = [*(rendered.get("command") or ()), *(rendered.get("args") or ())]
    return [expand_references(word, {"HOME": "/declared"}) for word in words]


def output(command, args=None, value="0.1"):
    words = words_of(container(command, args, value))
    return subprocess.run(
        words, capture_output=True, check=True, env={"PATH": os.environ["PATH"]}
    ).stdout.decode()


@pytest.mark.parametrize(
    ("command", "args", "printed"),
    [
        (["printf", "<%s>", f"--x={X}"], None, "<--x=V>"),
        (["printf", "<%s>"], [f'--x="{X}"', f"'{X}'"], "<--x=V><V>"),
        (["printf", "<%s>", f'\'{{"a": "{X}"}}\''], None, '<{"a": "V"}>'),
        (["printf", "<%s>", f'{{"a": "{X}"}}', f"print('{X}')"], None, '<{"a": "V"}><print(\'V\')>'),
        ([f"printf '<%s>' --x={X}"], None, "<--x=V>"),
        ([f"printf '<%s>' --x=\"{X}\"\n"], ["b"], "<--x=V><b>"),
        (["printf", "a", "&&", "printf", "%s", X], None, "aV"),
        (["printf", "%s", X, "|", "cat"], ["2>&1"], "V"),
        (["cd", "/", ";", "printf", "%s", X], None, "V"),
        ([f"A={X}", "printenv", "A"], None, "V\n"),
        (["sh", "-c"], ["printf '<%s>'", f"--x={X}", "b"], "<--x=V><b>"),
        (["sh", "-c", 'printf "<%s>" "$1"', "sh", X], None, "<V>"),
        (["sh", "-c", "if true; then printf a; fi", "sh", X], None, "a"),
        (["sh", "-c", "printf a", "_"], [X], "a"),
        (["env", "A=1", "sh", "-e", "-o", "nounset", "-c", f"printf %s {X}"], None, "V"),
    ],
)
def test_a_value_reaches_the_program_as_one_literal_argument(command, args, printed):
    assert output(command, args, HOSTILE) == printed.replace("V", HOSTILE)


SCRIPT = f"""# It's a comment about {X}.
printf '<%s>' {X} "{X}" '{X}' a\\"{X} "it's {X}" a#{X}
printf '<%s>' "$(printf '%s.' {X} "{X}" '{X}')" $((1 << 2))
v=`printf '%s.' {X} "{X}" '{X}'`; printf '<%s>' "$v"
cat << END; cat <<-'RAW'
it's {X}.
END
\t"{X}.
\tRAW
(printf '<%s>' {X})
"""
PRINTED = "<V><V><V><a\"V><it's V><a#V><V.V.V.><4><V.V.V.>it's V.\n\"V.\n<V>"


@pytest.mark.parametrize("shell", SHELLS)
@settings(max_examples=40)
@given(value=st.text(alphabet="a $()'\"`\\\n*#;&|<>{}~é!"))
@example(value=HOSTILE)
@example(value="$")
def test_a_value_is_literal_wherever_it_stands_in_a_script(shell, value):
    assert output([shell, "-c"], [SCRIPT], value) == PRINTED.replace("V", value)


def test_a_plain_list_stays_as_kubernetes_means_it():
    command, args = ["python", "-c", "import a; a.b()"], ["--name=a b", "*.csv", "<pad>", X]
    rendered = container(command, args)
    assert (rendered["command"], rendered["args"]) == (command, [*args[:-1], "0.1"])


def test_the_authors_own_references_are_left_to_kubernetes():
    assert words_of(container(["echo", "$(HOME)/$$/$(OTHER)"])) == ["echo", "/declared/$/$(OTHER)"]


def test_only_the_training_containers_command_is_joined():
    cleaner = {"name": "cleaner", "command": ["find", "-exec", "rm", "{}", ";"]}
    workload = job(
        {"name": "main", "command": ["a && b"]}, cleaner, initContainers=[cleaner | {"name": "init"}]
    )
    text = with_template({"trialSpec": workload, "primaryContainerName": "main"})
    pod = render_trial_spec(experiment(text), "trial", {"x": "1"}).run_spec["spec"]["template"]["spec"]
    assert pod["containers"] == [{"name": "main", "command": ["sh", "-c"], "args": ["a && b"]}, cleaner]
    assert pod["initContainers"][0]["command"] == cleaner["command"]


@pytest.mark.parametrize(
    ("word", "would_have"),
    [
        ("--lr 0.1", "split it at the spaces"),
        (f"--lr {X}", "split it at the spaces"),
        ("$HOME/data", "expanded the variable"),
        ("data/*.csv", "expanded it to paths"),
        ('--name="a"', "removed the quotes"),
        ("`date`", "run the command in it"),
        ("a.py;", "ended the command there"),
    ],
)
def test_a_word_that_katibs_shell_would_have_changed_gets_a_warning(word, would_have):
    [warning] = load(with_template({"command": ["train", word]})).warnings
    assert f"spec.trialTemplate.command[1]: '{word}'" in warning
    assert would_have in warning


@pytest.mark.parametrize(
    "command",
    [
        ["train", f'--x="{X}"', "$(HOME)"],
        ["sh", "-c", "train $HOME *"],
        ["train $HOME"],
        ["python", "-c", "a = 1"],
    ],
)
def test_a_command_that_means_the_same_in_katib_gets_no_warning(command):
    assert load(with_template({"command": command})).warnings == []


def test_an_operator_among_arguments_with_no_command_gets_a_warning():
    [warning] = load(with_template({"trialSpec": job({"name": "main", "args": ["a", "&&", "b"]})})).warnings
    assert "args[1]: '&&' is passed on as it is" in warning


def test_joining_words_to_a_script_gets_a_warning():
    [warning] = load(with_template({"command": ["sh", "-c", "train", X]})).warnings
    assert "the words after the shell's script are joined to it" in warning


def test_a_value_of_several_flags_gets_a_warning():
    flags = {"name": "x", "parameterType": "categorical", "feasibleSpace": {"list": ["--a 1", "--b"]}}
    [warning] = load(with_template({"command": ["train", X]}, parameters=[flags])).warnings
    assert "each value of x stays one argument" in warning


def test_a_replaced_path_is_quoted_only_within_a_script():
    words = ["sh", "-c", 'cat /out/a "/out/b" "$1"', "sh", "/out/c"]
    moved = replace_in_words(words, re.compile("/out"), lambda found: "/my runs")
    assert moved == ["sh", "-c", 'cat \'/my runs\'/a "/my runs/b" "$1"', "sh", "/my runs/c"]


@pytest.mark.parametrize(
    ("text", "expanded"),
    [
        ("$(A)-$(A)", "$(B)-$(B)"),
        ("$$(A) $$$(B)", "$(A) $b"),
        ("$(C) $A ${A} $() $", "$(C) $A ${A} $() $"),
        ("$(C $$) $$", "$(C $$) $"),
        ("$(A $$", "$(A $"),
    ],
)
def test_references_expand_once_as_in_kubernetes(text, expanded):
    assert expand_references(text, {"A": "$(B)", "B": "b"}) == expanded
