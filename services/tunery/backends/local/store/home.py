"""Where local state lives.

HOME/metrics.db                     the points of all experiments, unless --db says otherwise
HOME/locks/NAME                     held by the process that runs the experiment
HOME/tunery-hosts/HOST              on a network file system, the host that uses the home
HOME/experiments/NAME/state.db      the experiment and its trials
HOME/experiments/NAME/heartbeat     empty; touched while a controller runs
HOME/experiments/NAME/halt          empty; asks the controller to leave, when state.db cannot be written
HOME/experiments/NAME/*.pickle      the function, if `tune` began the experiment
HOME/experiments/NAME/data-HASH     a large value that it uses; a hard link, if another experiment has it
HOME/experiments/NAME/inputs.json   the files of its command that trials are known not to write
HOME/experiments/NAME/*.log         the services' logs
HOME/experiments/NAME/attempts/     what each attempt's supervisor recorded
HOME/experiments/NAME/.workdirs/    where trials with `outputs` run
HOME/experiments/NAME/trials/TRIAL/ the trial's own folder, with output.log
"""

import errno
import os
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from tunery.backends.local.store.privacy import make_private
from tunery.errors import InvalidInput, NotFound
from tunery.hints import option
from tunery_algorithms.text import did_you_mean

_NEARLY_NOTHING_BYTES = 256 * 1024


# A trial's paths are asked for many times, and each new Path is parsed and then spelt again.
@lru_cache(maxsize=256)
def _joined(folder: Path, name: str) -> Path:
    return folder / name


@dataclass(frozen=True)
class ExperimentFolder:
    home: "Home"
    name: str

    @cached_property
    def path(self) -> Path:
        return self.home.path / "experiments" / self.name

    @cached_property
    def state(self) -> Path:
        return self.path / "state.db"

    @property
    def lock(self) -> Path:
        """Outside the folder, so that it also guards the folder's creation and removal."""
        return self.home.path / "locks" / self.name

    @cached_property
    def heartbeat(self) -> Path:
        return self.path / "heartbeat"

    @cached_property
    def halt(self) -> Path:
        return self.path / "halt"

    @property
    def settled_inputs(self) -> Path:
        return self.path / "inputs.json"

    @cached_property
    def workdirs(self) -> Path:
        """Hidden, since its links may lead to a folder that holds the home, and a `**` would follow them."""
        return self.path / ".workdirs"

    def silent_seconds(self) -> float:
        """For how long the holder of its lock has given no sign of life."""
        signs = [0.0]
        for path in (self.lock, self.heartbeat):
            with suppress(FileNotFoundError):
                signs.append(path.stat().st_mtime)
        return time.time() - max(signs)

    def records(self) -> list[Path]:
        """Of every attempt. The stem of each is its trial's name."""
        return list(self.path.glob("attempts/*.[0-9]*"))

    def remove(self) -> None:
        """It is renamed first, so that nobody finds half of it."""
        doomed = self.path.with_name(f".deleted-{self.name}")
        shutil.rmtree(doomed, ignore_errors=True)
        try:
            self.path.rename(doomed)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            doomed = self.path
        shutil.rmtree(doomed, ignore_errors=True)

    def service_log(self, service: str) -> Path:
        return self.path / f"{service}.log"

    def attempt_record(self, trial_name: str, attempt: int) -> Path:
        """Outside the trial's folder, which the trial may empty."""
        return _joined(self.path, f"attempts/{trial_name}.{attempt}")

    def stop_file(self, trial_name: str) -> Path:
        return self.path / f"stops/{trial_name}"

    def trial(self, trial_name: str) -> Path:
        return _joined(self.path, f"trials/{trial_name}")

    def output(self, trial_name: str) -> Path:
        return _joined(self.path, f"trials/{trial_name}/output.log")

    def metrics(self, trial_name: str) -> Path:
        return self.trial(trial_name) / "metrics"

    def config(self, trial_name: str) -> Path:
        return self.trial(trial_name) / "config"

    def checkpoint(self, trial_name: str) -> Path:
        return self.trial(trial_name) / "checkpoint"


@dataclass(frozen=True)
class Home:
    path: Path

    @classmethod
    def at(cls, path: str | os.PathLike[str] | None = None) -> "Home":
        chosen = path or os.environ.get("TUNERY_HOME") or ".tunery"
        return cls(Path(chosen).expanduser().absolute())

    @property
    def default_db(self) -> Path:
        return self.path / "metrics.db"

    def folder(self, name: str) -> ExperimentFolder:
        return ExperimentFolder(self, name)

    def names(self) -> list[str]:
        return sorted(state.parent.name for state in self.path.glob("experiments/[!.]*/state.db"))

    def no_experiment(self, name: str) -> NotFound:
        return NotFound(f"there is no experiment {name}{did_you_mean(name, self.names())} in {self.path}")

    def is_full(self) -> bool:
        """Some file systems never give out their last blocks, and some report no size at all."""
        try:
            disk = os.statvfs(self.path)
        except OSError:
            return False
        free = disk.f_bavail if os.geteuid() else disk.f_bfree
        no_room = disk.f_blocks > 0 and free * disk.f_frsize < _NEARLY_NOTHING_BYTES
        return no_room or (disk.f_files > 0 and disk.f_ffree == 0)

    def create(self) -> None:
        try:
            if not self.path.exists():
                self.path.mkdir(0o700, parents=True, exist_ok=True)
                (self.path / ".gitignore").write_text("*\n")
            (self.path / "locks").mkdir(0o700, exist_ok=True)
            (self.path / "experiments").mkdir(0o700, exist_ok=True)
            make_private(self.path)
        except OSError as error:
            raise InvalidInput(
                f"cannot keep state in {self.path}: {error.strerror}; "
                f"choose another folder with {option('home')}"
            ) from None
