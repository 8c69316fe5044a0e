import ast

from tests.support.outside import ROOT
from tunery.errors import NotFound


def test_every_error_class_states_its_reason():
    """One that inherited its reason would change a condition when it was given another parent."""
    sources = (path.read_text(encoding="utf-8") for path in (ROOT / "services").rglob("*.py"))
    trees = (ast.parse(source) for source in sources if "\nclass " in source and "tunery.errors" in source)
    errors = ast.parse((ROOT / "services/tunery/errors.py").read_text(encoding="utf-8"))
    classes = [node for tree in (errors, *trees) for node in tree.body if isinstance(node, ast.ClassDef)]
    found = [each for each in classes if each.name == "TuneryError"]
    for parent in found:
        found += [each for each in classes if parent.name in map(ast.unparse, each.bases)]
    silent = [
        each.name for each in found if not any(ast.unparse(s).startswith("reason =") for s in each.body)
    ]
    assert len(found) > 15
    assert not silent


def test_a_reason_does_not_follow_the_name_of_its_class():
    renamed = type("Missing", (NotFound,), {})
    assert (renamed("it is gone").reason, renamed("it is gone", reason="Gone").reason) == ("NotFound", "Gone")
