"""What a trial's program receives. The commands are run, through real shells."""

import os
import re
import shlex
import shutil
import subprocess

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.support.manifests import experiment, job, load, with_template
from tunery.spec.model.status import ExperimentStatus
from tunery.spec.template.command import Joining, arrange, fill_command, replace_in_words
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
    command, args = ["python", "-c", "import a; a.b()"], ["it's", "f(a b)", "<pad>", X]
    rendered = container(command, args)
    assert (rendered["command"], rendered["args"]) == (command, [*args[:-1], "0.1"])


@pytest.mark.parametrize(
    ("args", "printed"),
    [
        ([f"--x {X}"], "<--x><@>"),
        (["--path=$PATH", X], f"<--path={os.environ['PATH']}><@>"),
        (['--name="a b"', f'--x="{X}"'], "<--name=a b><--x=@>"),
        (["/dev/nul*", "`echo a`", "$(echo b)"], "</dev/null><a><b>"),
        (["a;", "printf", "%s", X], "<a>@"),
        (
            ["a b", f'{{"k": "{X}"}}', "it's", "<pad>", '["c", "d"]'],
            """<a><b><{"k": "@"}><it's><<pad>><["c", "d"]>""",
        ),
    ],
)
def test_in_a_trial_spec_a_shell_does_what_katibs_did_and_values_stay_literal(args, printed):
    assert output(["printf", "<%s>"], args, HOSTILE) == printed.replace("@", HOSTILE)


@pytest.mark.parametrize("reason", ["verbatim", "Push", "release 0.1.0"])
def test_a_list_that_must_not_be_given_to_a_shell_stays_as_it_is(reason):
    command = ["train", "a b", "*.csv"]
    template = {
        "trialSpec": job({"name": "main", "command": command}),
        "verbatim": reason == "verbatim",
    }
    kind = "Push" if reason == "Push" else "StdOut"
    loaded = experiment(with_template(template, metricsCollectorSpec={"collector": {"kind": kind}}))
    if reason == "release 0.1.0":
        loaded = loaded.model_copy(update={"status": ExperimentStatus(start_time="2030-01-01T00:00:00Z")})
    assert primary_container(render_trial_spec(loaded, "trial", {"x": "a"}))["command"] == command


@settings(max_examples=200)
@given(words=st.lists(st.lists(st.sampled_from([*"a $()'\"`\\\n*#{}[]=-", X])).map("".join), max_size=3))
def test_no_list_is_made_into_a_script_in_which_a_value_could_run(words):
    arranged = arrange(["train"], words, Joining.IF_CHANGED)
    if arranged.script is not None and not re.search(r"`|\$[({](?!trial)|\\", "".join(words)):
        [_, _], [script] = fill_command(arranged, lambda name: "v; w", str)
        assert " ".join(shlex.split(script)).count("v; w") == "".join(words).count(X)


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


def test_joining_words_to_a_script_gets_a_warning():
    [warning] = load(with_template({"command": ["sh", "-c", "train", X]})).warnings
    assert "the words after the shell's script are joined to it" in warning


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
