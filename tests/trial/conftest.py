from tests.support.in_trial import trial
from tests.support.projects import project

__all__ = ["project", "trial"]
