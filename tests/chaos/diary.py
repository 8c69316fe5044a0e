"""The trial that chaos runs use, and the diary that it keeps out of Tunery's sight.

All trials of an experiment append to one file, so the order of its lines is the order of events:

    RUN start TRIAL X    RUN is a random id, and X the parameter
    RUN offer VALUE      it is about to report this point
    RUN point VALUE      it has reported it
    RUN end STATUS       its exit status; 143 after SIGTERM, and no line after SIGKILL
"""

from dataclasses import dataclass, field

TERMINATED = 143

# One trial in ten fails, and one reports nothing. A careful one gives up if it cannot write.
# The padding takes its output past a page, so that a full disk can also stop it half way.
_SCRIPT = """
read run </proc/sys/kernel/random/uuid
note() { echo "$run $*" >>"$diary"; }
leave() { trap '' TERM; note end $1; exit $1; }
trap 'leave 143' TERM
x=$1
note start $KATIB_TRIAL_NAME $x
begin
mark=`wc -l <"$diary"`
for step in 3 2 1; do
  sleep $pause
  printf '%01500d\\n' 0 || cannot_write
  [ $((x % 10)) = 1 ] && continue
  loss=$((x + step * 1000)).$mark
  note offer $loss
  report $loss || cannot_write
  note point $loss
done
leave $((x % 10 == 0 ? 3 : 0))
"""


_CAREFUL = "begin() { :; }; cannot_write() { leave 74; }"
_CARELESS = "begin() { (setsid sleep 600 <&- >&- 2>&- &); }; cannot_write() { :; }"


def trial_command(diary, report, pause, *, careless=False):
    """`report` is shell code that reports $1 as the loss.

    A careless trial leaves a process in a session of its own, and like `logging` ignores a write that fails.
    """
    habits = _CARELESS if careless else _CAREFUL
    script = f"diary='{diary}'; pause={pause}; report() {{ {report}; }}; {habits}{_SCRIPT}"
    return ["sh", "-c", script, "sh", "${trialParameters.x}"]


@dataclass
class Run:
    """One execution of a trial's command. It was surely alive from its first line to its last."""

    trial: str
    x: str
    first_line: int
    last_line: int
    points: list[str] = field(default_factory=list)
    doubtful: list[str] = field(default_factory=list)
    """The point that it was reporting when it ended, if any."""
    status: int | None = None

    @property
    def was_signalled(self):
        return self.status in (None, TERMINATED)


def read_runs(text):
    """In the order of their starts."""
    runs = {}
    for number, line in enumerate(text.split("\n")[:-1]):
        key, *words = line.split()
        match words:
            case ["start", trial, x]:
                runs[key] = Run(trial, x, number, number)
            case _ if key not in runs:
                continue  # It was signalled before it had begun.
            case ["offer", value]:
                runs[key].doubtful = [value]
            case ["point", value]:
                runs[key].doubtful = []
                runs[key].points.append(value)
            case ["end", status]:
                runs[key].status = int(status)
            case _:
                raise ValueError(f"line {number + 1} of the diary is garbled: {line}")
        runs[key].last_line = number
    return list(runs.values())
