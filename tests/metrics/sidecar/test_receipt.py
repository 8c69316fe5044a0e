import pytest

from tunery.metrics.sidecar.receipt import Receipt
from tunery.metrics.source import CollectionIssues


@pytest.mark.parametrize("attempt", [None, 0, 3])
def test_a_receipt_is_read_back_from_its_termination_message(attempt):
    receipt = Receipt(True, "", attempt, CollectionIssues(2, "why", "gap", "note"), ["точность"])
    assert Receipt.parse(receipt.termination_message()) == receipt


def test_a_long_receipt_is_cut_to_what_the_kubelet_keeps():
    words = '"я' * 5000
    receipt = Receipt(False, words, 0, CollectionIssues(1, words, words, words), ["я" * 255] * 30)
    message = receipt.termination_message()
    assert len(message.encode()) <= 4096
    assert words.startswith(Receipt.parse(message).error)


@pytest.mark.parametrize(
    "message", [None, "", "Killed", "{}", "[]", "5", "null", '{"stored": tr', '{"stored": 7}']
)
def test_anything_else_is_no_receipt(message):
    assert Receipt.parse(message) is None
