import pytest

from tunery.metrics.shipper import SuccessfulEnd
from tunery.metrics.sidecar.receipt import Receipt
from tunery.metrics.source import CollectionIssues, Point


@pytest.mark.parametrize("attempt", [None, 0, 3])
def test_a_receipt_is_read_back_from_its_termination_message(attempt):
    issues = CollectionIssues(
        2, "why", "gap", "note", True, False, ("a", "b"), ("b",), (("a", ("train a", "val a")),)
    )
    end = SuccessfulEnd(
        [Point("then", "a", "1", 0), Point("then", "b", "2", None, True)], CollectionIssues(1)
    )
    receipt = Receipt(True, "", attempt, issues, ["точность"], end)
    assert Receipt.parse(receipt.termination_message()) == receipt


def test_a_long_receipt_is_cut_to_what_the_kubelet_keeps():
    words = '"я' * 5000
    receipt = Receipt(False, words, 0, CollectionIssues(1, words, words, words), ["я" * 255] * 30)
    message = receipt.termination_message()
    assert len(message.encode()) <= 4096
    assert words.startswith(Receipt.parse(message).error)


def test_what_decides_a_result_and_does_not_fit_becomes_a_gap():
    names = tuple(f"{number:255}" for number in range(20))
    many_names = Receipt(True, issues=CollectionIssues(gap="old", gap_is_past=True, unreadable=names))
    many_points = Receipt(
        True, if_succeeded=SuccessfulEnd([Point("", name, "1") for name in names], CollectionIssues())
    )
    messages = [each.termination_message() for each in (many_names, many_points)]
    assert max(len(each.encode()) for each in messages) <= 4096
    first, second = map(Receipt.parse, messages)
    for issues in (first.issues, second.if_succeeded.issues):
        assert ("no room" in issues.gap, issues.gap_is_past) == (True, False)
    assert second.issues == CollectionIssues()


@pytest.mark.parametrize(
    "message", [None, "", "Killed", "{}", "[]", "5", "null", '{"stored": tr', '{"stored": 7}']
)
def test_anything_else_is_no_receipt(message):
    assert Receipt.parse(message) is None
