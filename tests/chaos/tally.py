"""What a chaos run did, and what it found."""

from collections import Counter

from tests.chaos.checker import violations


class Tally:
    def __init__(self):
        self.faults = Counter()
        self.totals = Counter()
        self.violations = []

    def judge(self, name, evidence):
        """Returns this experiment's violations."""
        found = violations(evidence)
        points = sum(map(len, evidence.stored.values()))
        self.totals.update(experiments=1, trials=len(evidence.trials), points=points)
        self.violations += [f"{name}: {each}" for each in found]
        return found

    def __str__(self):
        totals = {"faults": self.faults.total(), **self.totals, "violations": len(self.violations)}
        kinds = [f"{count:5}  {kind}" for kind, count in sorted(self.faults.items())]
        summary = ", ".join(f"{what}: {count}" for what, count in totals.items())
        return "\n".join([*kinds, *self.violations, summary])
