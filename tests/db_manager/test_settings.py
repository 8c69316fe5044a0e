import subprocess
import sys
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tunery.db_manager.environment import choose_database, skips_initialization
from tunery.db_manager.url import DatabaseUrl
from tunery.errors import InvalidInput


@pytest.mark.parametrize("slashes", ["///", "////"])
def test_an_sqlite_url_is_an_absolute_path_taken_as_it_stands(slashes):
    assert DatabaseUrl.parse(f"sqlite:{slashes}tmp/a b%20?#/m.db").database == "/tmp/a b%20?#/m.db"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("mysql://me:secret@db/katib", "mysql://me@db:3306/katib"),
        ("mariadb://me:p@ss/w:r?d#@db:1/katib", "mysql://me@db:1/katib"),
        ("postgres://a%40b@[::1]/k?sslmode=require", "postgresql://a%40b@[::1]:5432/k?sslmode=require"),
    ],
)
def test_a_url_is_shown_without_its_password_and_reads_back(text, shown):
    url = DatabaseUrl.parse(text)
    assert str(url) == str(DatabaseUrl.parse(shown)) == shown
    assert not url.password or url.password not in repr(url)


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0")))
def test_any_password_fits_a_url_and_only_a_percent_sign_needs_escaping(password):
    for spelling in (quote(password, safe=""), password.replace("%", "%25")):
        assert DatabaseUrl.parse(f"mysql://me:{spelling}@db/katib").password == password


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("me:hunter2@db/katib", "must begin with"),
        ("oracle://me:hunter2@db/katib", "must begin with"),
        ("sqlite://metrics.db", "absolute path"),
        ("sqlite:///:memory:", "would lose"),
        ("mysql://me:hunter2/katib", "no user"),
        ("mysql://me:hunter2@/katib", "host and port"),
        ("mysql://me@db:hunter2/katib", "host and port"),
        ("mysql://me:hunter2@db:70000/katib", "from 1 to 65535"),
        ("mysql://me:hunter2@db", "database name"),
        ("mysql://me@db/katib?password=hunter2", "unknown or empty option"),
        ("mysql://me@db/katib?sslmode=hunter2", "verify-full"),
        ("mysql://me@db/katib?sslkey=k", "needs an sslcert"),
        ("mysql://me@db/katib?sslmode=disable&sslrootcert=ca", "sslmode=disable"),
        ("mysql://me:hunter2@db/katib?password_file=f", "give one"),
        ("mysql://me:hunter2%00@db/katib", "NUL"),
    ],
)
def test_a_bad_url_is_explained_without_being_quoted(text, problem):
    with pytest.raises(InvalidInput, match=problem) as failure:
        DatabaseUrl.parse(text)
    assert "hunter2" not in str(failure.value)


@pytest.mark.parametrize(
    ("module", "absent"),
    [("environment", "grpc aiomysql asyncpg sqlite3"), ("service", "aiomysql asyncpg sqlite3")],
)
def test_nothing_heavy_is_imported_before_it_is_needed(module, absent):
    script = f"import sys, tunery.db_manager.{module}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not set(absent.split()) & set(loaded.split())


@pytest.mark.parametrize(
    ("variables", "url"),
    [
        ({"DB_NAME": "mysql"}, "mysql://root@katib-mysql:3306/katib?sslmode=disable"),
        ({"DB_NAME": "postgres"}, "postgresql://katib@katib-postgres:5432/katib?sslmode=disable"),
        (
            {
                "DB_NAME": "postgres",
                "DB_USER": "me",
                "KATIB_POSTGRESQL_DB_HOST": "db",
                "KATIB_POSTGRESQL_DB_PORT": "1",
                "KATIB_POSTGRESQL_DB_DATABASE": "k",
                "KATIB_POSTGRESQL_SSL_MODE": "require",
                "KATIB_MYSQL_DB_HOST": "other",
            },
            "postgresql://me@db:1/k?sslmode=require",
        ),
        (
            {"DB_NAME": "mysql", "TUNERY_DB_SSLROOTCERT": "/ca", "DB_USER": ""},
            "mysql://root@katib-mysql:3306/katib?sslrootcert=/ca",
        ),
        ({"TUNERY_HOME": "/state"}, "sqlite:///state/metrics.db"),
    ],
)
def test_without_a_url_the_environment_names_the_database(variables, url):
    assert str(choose_database(None, variables)) == url


def test_a_password_comes_from_the_url_then_a_file_then_the_variable():
    variables = {"DB_NAME": "postgres", "DB_PASSWORD": "variable"}
    with_file = variables | {"TUNERY_DB_PASSWORD_FILE": "/secret"}
    assert choose_database("mysql://me@db/k", variables).password == "variable"
    assert choose_database("mysql://me@db/k", with_file) == DatabaseUrl.parse(
        "mysql://me@db/k?password_file=/secret"
    )
    assert choose_database("mysql://me:own@db/k", with_file) == DatabaseUrl.parse("mysql://me:own@db/k")


@pytest.mark.parametrize(("name", "value"), [("DB_NAME", "katib"), ("KATIB_MYSQL_DB_PORT", "tcp://db:3306")])
def test_a_bad_variable_is_named(name, value):
    with pytest.raises(InvalidInput, match=f"{name}.*{value}"):
        choose_database(None, {"DB_NAME": "mysql", name: value})


def test_a_doubtful_skip_db_initialization_is_not_taken_for_no():
    assert skips_initialization({"SKIP_DB_INITIALIZATION": "True"})
    assert not skips_initialization({"SKIP_DB_INITIALIZATION": "false"})
    with pytest.raises(InvalidInput, match="true or false"):
        skips_initialization({"SKIP_DB_INITIALIZATION": "yes"})


@pytest.mark.parametrize(
    ("text", "variables", "mode"),
    [
        ("mysql://me@db/x", {}, "verify-full"),
        ("postgresql://me@192.0.2.1/x?sslcert=/crt", {}, "verify-full"),
        ("mysql://me@localhost/x", {}, "prefer"),
        ("mysql://me@[::1]/x", {}, "prefer"),
        ("mysql://me@db/x", {"TUNERY_DB_SSLMODE": "prefer"}, "prefer"),
        (None, {"DB_NAME": "mysql"}, "disable"),
        (None, {"DB_NAME": "mysql", "TUNERY_DB_SSLCERT": "/crt"}, "require"),
    ],
)
def test_a_remote_database_is_verified_unless_katibs_variables_name_it(text, variables, mode):
    assert choose_database(text, variables).ssl_mode == mode
