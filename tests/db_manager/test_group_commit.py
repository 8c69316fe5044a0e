import asyncio

from tunery.db_manager.group_commit import GroupCommit
from tunery.db_manager.writes import Outcome, Write
from tunery.errors import InvalidInput, TemporaryError


async def submit_together(writes, error=None):
    """Returns the trials of each commit tried, and each call's result. The trial `bad` fails its commit."""
    tried = []

    async def commit(group):
        tried.append([write.trial for write in group])
        if "bad" in tried[-1]:
            raise error
        return [Outcome(True, write.trial) for write in group]

    commits = GroupCommit(commit)
    return tried, await asyncio.gather(*map(commits.submit, writes), return_exceptions=True)


async def test_waiting_calls_share_commits_of_bounded_size_in_their_order():
    sizes = {"a": 1, "b": 1, "c": 30_000, "d": 10_000, "e": 10_000, "f": 1}
    tried, results = await submit_together(Write(name, [()] * size) for name, size in sizes.items())
    assert tried == [["a", "b"], ["c"], ["d", "e"], ["f"]]
    assert [result.cursor for result in results] == list(sizes)


async def test_a_bad_call_fails_alone_and_the_others_are_stored_once():
    error = InvalidInput("no")
    tried, results = await submit_together(map(Write, ["a", "b", "bad", "c", "d"]), error)
    assert [name for group in tried if "bad" not in group for name in group] == ["a", "b", "c", "d"]
    assert [result is error for result in results] == [False, False, True, False, False]


async def test_a_commit_that_may_have_happened_is_not_tried_again():
    error = TemporaryError("connection lost")
    assert await submit_together(map(Write, ["a", "bad"]), error) == ([["a", "bad"]], [error, error])
