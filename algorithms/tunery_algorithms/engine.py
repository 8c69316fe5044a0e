"""From a definition and its trials to a reply."""

from collections.abc import Iterable

from tunery_algorithms.algorithm import Batch, Reply, S, Search
from tunery_algorithms.history import History, Trial


def suggest(search: Search[S], trials: Iterable[Trial] | History, batch: Batch) -> Reply:
    """Run the search's algorithm, and hold it to the number of suggestions that the caller must get."""
    if not batch.indices:
        return Reply([])
    history = trials if isinstance(trials, History) else History(search.definition, search.space, trials)
    reply = search.algorithm(search, history).suggest(batch)
    lacking = len(batch.indices) - len(reply.proposals)
    excused = lacking > 0 and batch.accepts_fewer and reply.shortfall is not None
    if lacking and not excused and not batch.abandoned():
        name = search.definition.algorithm.name
        raise RuntimeError(f"{name} made {len(reply.proposals)} proposals for {len(batch.indices)} indices")
    return reply
