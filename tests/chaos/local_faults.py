"""What can be done to a local experiment, and how it is fixed. Faults of different parts overlap."""

import signal
import time

from tests.chaos import family
from tests.chaos.races import race

_SERVICES = ("suggestion", "early-stopping", "db-manager")
_LAST_LINES = 4
PROCESS_KINDS = (
    *(f"{verb} {part}" for part in ("controller", *_SERVICES, "database") for verb in ("kill", "freeze")),
    "interrupt controller",
    "kill controller-and-trials",
)
RACE = "race commands"
STATE_DISK, DATABASE_DISK = "fill state-disk", "fill database-disk"


class LocalFaults:
    def __init__(self, experiment, disks):
        """`disks` holds the small disk that each kind of fault fills."""
        self._round = experiment
        self._server = experiment.database.server
        self._disks = disks
        self._database_is_held = False
        self._pending = {}
        """For each part that is out of order: when to fix it, and how."""
        experiment.on_tick = self._tick

    def inject(self, fault):
        """Whether it was done. It is not if the experiment is over before there is a victim."""
        verb, part = fault.kind.split()
        part = part.removesuffix("-and-trials")
        lines = self._round.lines() + fault.after_lines
        self._round.wait(lambda: self._round.lines() >= lines)
        self._round.wait(seconds=fault.after_seconds)
        if fault.kind == RACE:
            return self._race(fault.pick)
        victims = self._round.wait(lambda: part not in self._pending and self._victims(part))
        if not victims:
            return False
        victim = victims[int(fault.pick * len(victims))]
        repair = self._fill(victim) if verb == "fill" else self._strike(fault.kind, victim)
        # A controller that is frozen cannot say anything.
        if fault.lasting and fault.kind != "freeze controller":
            self.repair_all()
            self._round.wait(lambda: not self._round.silence.reason, seconds=10)
            self._round.wait(lambda: self._round.silence.reason)
        self._pending[part] = time.monotonic() + fault.seconds, repair
        return True

    def _race(self, seed):
        """Whichever command wins, the user then runs the manifest again, in the foreground."""
        self.repair_all()
        experiment = self._round
        if not experiment.wait(experiment.has_stored_its_manifest):
            return False
        ended = experiment.trial_names(only_ended=True)
        answers = race(experiment, seed)
        experiment.answers += answers
        experiment.end_controller(signal.SIGKILL)
        while detached := [pid for pid, line in family.descendants().items() if "local.detached" in line]:
            family.send(detached, signal.SIGKILL)
        for _ in (each for each in answers if each.command == "stop"):
            experiment.stopped.update(experiment.trial_names() - ended)
        return True

    def repair_all(self):
        while self._pending:
            _, (_, repair) = self._pending.popitem()
            repair()
        self._tick()

    def _tick(self):
        for part, (due, repair) in list(self._pending.items()):
            if time.monotonic() >= due:
                del self._pending[part]
                repair()
        for disk in self._disks.values():
            if disk.is_full:
                disk.fill()
        # MySQL gives up when it cannot write its log, and is then started again as by a supervisor.
        is_full = DATABASE_DISK in self._disks and self._disks[DATABASE_DISK].is_full
        if not (is_full or self._database_is_held) and self._server.process.poll() is not None:
            self._server.start()

    def _victims(self, part):
        if part in _SERVICES:
            return [pid for pid, line in family.descendants().items() if f" serve {part} " in line]
        if part == "controller":
            return self._round.controller and [self._round.controller.pid]
        if part == "database":
            return self._server.process.poll() is None and [self._server.process.pid]
        return [self._disks[f"fill {part}"]]

    def _fill(self, disk):
        if disk is not self._disks.get(STATE_DISK):
            disk.fill()
            return disk.empty
        # A run that has only just written its last line may still have output on its way.
        since = self._round.lines() - _LAST_LINES
        disk.fill()

        def repair():
            disk.empty()
            runs = self._round.runs()
            self._round.cuts.update(run.trial for run in runs if run.status is None or run.last_line >= since)

        return repair

    def _strike(self, kind, pid):
        """Returns how to fix it."""
        if kind.startswith("freeze"):
            family.send([pid], signal.SIGSTOP)
            return lambda: family.send([pid], signal.SIGCONT)
        if kind == "kill database":
            self._server.kill()
            self._database_is_held = True
            return lambda: setattr(self, "_database_is_held", False)
        if "controller" in kind:
            self._end_controller(kind)
            self._round.may_restart = False
            return lambda: setattr(self._round, "may_restart", True)
        family.send([pid], signal.SIGKILL)
        return lambda: None

    def _end_controller(self, kind):
        experiment = self._round
        if kind == "interrupt controller":
            earlier, cut = len(experiment.runs()), set(family.trial_processes().values())
            experiment.end_controller(signal.SIGTERM)
            experiment.cuts.update(cut | {run.trial for run in experiment.runs()[earlier:]})
            return
        experiment.end_controller(signal.SIGKILL)
        if kind == "kill controller-and-trials":
            # As in a reboot, all end at one instant: none may live to see another's death.
            stopped = {}
            while (found := family.supervisors() | family.trial_processes()).keys() - stopped.keys():
                family.send(found, signal.SIGSTOP)
                stopped |= found
            family.send(stopped, signal.SIGKILL)
            experiment.cuts.update(set(stopped.values()) - {None})
