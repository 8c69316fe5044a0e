"""Makes the test's own process a trial, whose reports go to a file."""

import json

import pytest

from tunery.trial import evaluations, reporting
from tunery.trial.stop_request import STOP_FILE, STOPS_ITSELF


class Trial:
    def __init__(self, folder):
        self.folder, self._metrics, self._stop = folder, folder / "reports", folder / "stop"
        self.env = {
            "TUNERY_COLLECTOR": "File",
            "TUNERY_METRICS_PATH": str(self._metrics),
            STOP_FILE: str(self._stop),
        }
        self._metrics.touch()
        self._stop.touch()

    def ask_to_stop(self):
        """Appends, so that a second rank's asking never empties the file."""
        with self._stop.open("a") as file:
            file.write("early")

    def reports(self):
        lines = self._metrics.read_text().splitlines()
        return [json.loads(line.removeprefix(reporting.MARKER)) for line in lines]

    def curve(self, name):
        return [(each.get("step"), each[name]) for each in self.reports() if name in each]

    def steps(self, name):
        return [step for step, _ in self.curve(name)]

    @property
    def stops_itself(self):
        return bool(self.curve(STOPS_ITSELF))


@pytest.fixture
def trial(tmp_path, monkeypatch):
    made = Trial(tmp_path)
    for name, value in made.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)
    reporting.reported.clear()
    evaluations._curves.clear()
    return made
