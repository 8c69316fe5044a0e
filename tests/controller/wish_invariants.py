"""What must hold for the wishes of a simulated user: each is carried out, and only once."""

from collections import Counter

from tunery.backends.client import with_spec
from tunery.backends.steering import with_wish

FAILURES = ("Failed", "MetricsUnavailable")


def is_interrupted(trial):
    status = trial.status
    is_cut_short = status.outcome == "Killed" and status.stop and status.stop.reason == "TrialKilled"
    return bool(is_cut_short) and not is_discarded(trial)


def is_discarded(trial):
    return bool(trial.status.excluded or trial.status.replaced_by)


def counts(trial):
    return not is_discarded(trial) and not (trial.spec.wish and trial.spec.wish.repeats)


def is_unfinished(trial):
    return not trial.status.outcome or is_interrupted(trial)


class WishInvariants:
    def __init__(self, documents, key):
        self._documents, self._key = documents, key
        self.made = {}
        """By name, in the order in which they were made."""
        self._statuses = {}
        self._created = {}
        """Every wished trial there has been."""

    def make(self, wish, *, with_kubectl):
        stored = self._documents.stored_experiments[self._key]
        wishes = stored.spec.wishes or {}
        if with_kubectl and not wish.marked_trial:
            edited = with_spec(stored, wishes=wishes | {f"mine-{len(self.made)}": wish})
        else:
            edited = with_wish(stored, wish)
        [name] = edited.spec.wishes.keys() - wishes.keys()
        assert name not in self.made, "the name of a wish is used again"
        self.made[name] = wish
        self._documents.edit(self._key, wishes=edited.spec.wishes, desired_state=edited.spec.desired_state)

    def status_saved(self, status):
        for name, entry in (status.wishes or {}).items():
            before = self._statuses.get(name, entry)
            assert before.number == entry.number, "a wish is taken twice"
            assert before.state in ("Pending", entry.state), "a wish that was over begins again"
            self._statuses[name] = entry

    def trial_created(self, trial):
        if not (origin := trial.spec.wish):
            return
        self._created[trial.name] = trial
        [wish] = [self.made[name] for name, each in self._statuses.items() if each.number == origin.number]
        origins = (each.spec.wish for each in self._created.values())
        purposes = Counter(each.replaces or (each.number, each.position) for each in origins)
        assert max(purposes.values()) == 1, "a wish is carried out twice"
        if wish.enqueue:
            assert trial.parameters == wish.enqueue
        elif wish.confirm:
            assert origin.repeats in wish.confirm.trials
        elif old := self._trials().get(origin.replaces):
            assert trial.parameters == old.parameters
            assert old.name in wish.rerun if wish.rerun else old.status.outcome in FAILURES

    def _trials(self):
        return {trial.name: trial for trial in self._documents.stored_trials.values()}

    def need_trials(self):
        waits = any(self.made[name].marked_trial is None for name in self._named("Pending"))
        return waits or any(each.spec.wish and is_unfinished(each) for each in self._trials().values())

    def _named(self, state):
        return [name for name in self.made if name in self._statuses and self._statuses[name].state == state]

    def check_at_rest(self):
        assert self._statuses.keys() == self.made.keys(), "a wish is not taken"
        assert not any(self.made[name].marked_trial for name in self._named("Pending")), "a mark is missing"
        trials, excluded = self._trials(), {}
        for name in self._named("Done"):
            wish, entry = self.made[name], self._statuses[name]
            if wish.enqueue:
                assert any(each.spec.wish.number == entry.number for each in self._created.values())
            if wish.confirm and wish.confirm.trials[0] in trials:
                assert sum(each.spec.wish.number == entry.number for each in self._created.values()) == 2
            if wish.kill in trials:
                assert not is_unfinished(trials[wish.kill]) or trials[wish.kill].name in excluded
            if wish.exclude or wish.include:
                excluded[wish.marked_trial] = bool(wish.exclude)
            assert all(trials[each].status.replaced_by for each in wish.rerun or () if each in trials)
        for name, trial in trials.items():
            assert bool(trial.status.excluded) == excluded.get(name, False)
            reruns = [each.name for each in self._created.values() if each.spec.wish.replaces == name]
            assert [trial.status.replaced_by] == (reruns or [None]) or reruns[0] not in trials
