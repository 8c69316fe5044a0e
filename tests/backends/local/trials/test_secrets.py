import pytest

from tunery.backends.local.trials.secrets import without_secrets

OWN = (
    "TUNERY_SERVER_TOKEN",
    "TUNERY_SERVER_TLS_KEY",
    "TUNERY_CLIENT_TOKEN",
    "TUNERY_DASHBOARD_TOKEN",
    "TUNERY_DB",
    "TUNERY_DB_PASSWORD_FILE",
    "TUNERY_DB_SSLKEY",
)


def test_a_trial_inherits_the_users_secrets_and_none_of_ours():
    users = {"HF_TOKEN": "theirs", "TUNERY_HOME": "/home"}
    assert without_secrets(users | dict.fromkeys(OWN, "ours"), "sqlite:///points.db") == users


@pytest.mark.parametrize(
    ("db_url", "inherited"),
    [
        ("mysql://me@db/points", False),
        ("mysql://me:hunter2@db/points", False),
        ("mysql://me:another@db/points", True),
        ("mysql://me@db/points?password_file=/secret", True),
        ("sqlite:///points.db", True),
    ],
)
def test_db_password_is_withheld_where_it_opens_the_database_of_points(db_url, inherited):
    assert ("DB_PASSWORD" in without_secrets({"DB_PASSWORD": "hunter2"}, db_url)) is inherited
