"""What the manuals of earlier releases show. Remove a line of theirs only with an upgrade step."""

from pathlib import Path

import pytest

import tunery
from tests.support.public_surface import SECTIONS

RELEASES = sorted(Path(__file__).with_name("stored").glob("*/public_surface.txt"))


def promised(release, section):
    lines = [line.partition(": ") for line in release.read_text().splitlines()]
    return {fact for name, _, fact in lines if name == section}


def is_kept(fact, facts):
    """What was required may become optional."""
    subject = fact.removesuffix(" is required")
    loosened = (f"{subject} is optional", f"{subject} defaults to")
    return fact in facts or (subject != fact and any(each.startswith(loosened) for each in facts))


def new_demands(facts, old):
    """What a caller must now give to a function, command or mapping that they could use without it."""

    def owner(fact):
        subject = fact.removesuffix(" is required")
        return subject[: max(map(subject.rfind, " (."))]

    owners = {word for fact in old for word in (fact, fact.partition(" ")[0])}
    return sorted(fact for fact in facts - old if fact.endswith(" is required") and owner(fact) in owners)


@pytest.mark.parametrize("section", SECTIONS)
@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.parent.name)
def test_what_a_release_showed_still_holds(release, section):
    old, facts = promised(release, section), set(SECTIONS[section]())

    assert old
    assert sorted(fact for fact in old if not is_kept(fact, facts)) == []
    assert new_demands(facts, old) == []


def test_a_new_required_input_is_a_break_only_in_something_old():
    old = {"tunery.tune", "tunery run", "Experiment.spec takes object"}
    breaks = {"tunery.tune(a) is required", "tunery run --a is required", "Experiment.spec.a is required"}
    additions = {"tunery.new(a) is required", "tunery new <0> is required", "Experiment.spec.b.a is required"}

    assert set(new_demands(old | breaks | additions, old)) == breaks


def test_a_caller_can_tell_errors_apart_by_names_in_the_package(tmp_path):
    with pytest.raises(tunery.NotFound):
        tunery.Client(home=tmp_path).experiment("missing")
    with pytest.raises(tunery.InvalidInput):
        tunery.choice(["a"], ordered=True)

    for error in (tunery.InvalidInput, tunery.NotFound, tunery.Refused, tunery.TuningFailed):
        assert issubclass(error, tunery.PermanentError)
    assert set(tunery.TuneryError.__subclasses__()) >= {tunery.PermanentError, tunery.TemporaryError}
