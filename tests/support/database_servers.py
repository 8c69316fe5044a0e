"""Private MySQL, MariaDB and PostgreSQL servers, each on a free loopback port and in a folder of its own."""

import asyncio
import itertools
import os
import pwd
import shutil
import signal
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import asyncpg
import pymysql

from tests.support.certificates import Authority
from tests.support.outside import program
from tests.support.processes import free_port
from tests.support.waiting import wait_until


@dataclass(frozen=True)
class ServerDatabase:
    """One database on a server."""

    server: "Server"
    name: str

    @property
    def url(self):
        return self.url_as(self.server.admin)

    def url_as(self, user, password="", host="127.0.0.1"):
        login = f"{user}:{quote(password, safe='')}" if password else user
        return f"{self.server.scheme}://{login}@{host}:{self.server.port}/{self.name}"

    def sql(self, *statements):
        """Run statements as the administrator, and return the last one's rows."""
        return self.server.sql(*statements, database=self.name)


class Server:
    """Runs while it is entered. It offers TLS, with a certificate for 127.0.0.1 from its own `authority`."""

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix=f"tunery-{self.kind}-"))
        self.port = free_port()
        self.process = None
        self._numbers = itertools.count()
        try:
            self.authority = Authority(self.folder / "tls")
            self.identity = self.authority.server("127.0.0.1")
            self._initialize()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.folder, ignore_errors=True)

    def start(self, *, tls=True):
        log = self.folder / "log"
        with log.open("a") as output:
            self.process = subprocess.Popen(
                self._command(tls), stdin=subprocess.DEVNULL, stdout=output, stderr=output, **self._account()
            )

        def answers():
            assert self.process.poll() is None, f"{self.kind} ended:\n{log.read_text()[-3000:]}"
            with suppress(OSError, pymysql.Error, asyncpg.PostgresError):
                return self.sql("SELECT 1")

        wait_until(answers, f"{self.kind} to start")

    def kill(self):
        """As `kill -9` does."""
        if self.process:
            self.process.kill()
            self.process.wait()

    def new_database(self, options=""):
        name = f"test{next(self._numbers)}"
        self.sql(f"CREATE DATABASE {name} {options}")
        return ServerDatabase(self, name)

    def _account(self):
        return {}

    def _run(self, *command, **options):
        done = subprocess.run(command, capture_output=True, text=True, **self._account(), **options)
        assert done.returncode == 0, done.stderr[-3000:]


class MySql(Server):
    kind = scheme = "mysql"
    admin = "root"

    def sql(self, *statements, database=None):
        with closing(self.connect(database)) as connection, connection.cursor() as cursor:
            for statement in statements:
                cursor.execute(statement)
            return list(cursor.fetchall())

    def connect(self, database=None):
        place = {"host": "127.0.0.1", "port": self.port, "database": database}
        return pymysql.connect(**place, user=self.admin, autocommit=True, ssl_disabled=True)

    def connections(self, database):
        return len(self.sql(f"SELECT 1 FROM information_schema.processlist WHERE db = '{database}'"))

    def _options(self):
        return [
            "--no-defaults",
            f"--datadir={self.folder / 'data'}",
            f"--tmpdir={self.folder}",
            f"--socket={self.folder / 'socket'}",
            "--bind-address=127.0.0.1",
            f"--port={self.port}",
            "--performance-schema=OFF",
            *(["--user=root"] if os.geteuid() == 0 else []),
        ]

    def _tls_options(self):
        return [
            f"--ssl-ca={self.authority.certificate}",
            f"--ssl-cert={self.identity.certificate}",
            f"--ssl-key={self.identity.key}",
        ]

    def _initialize(self):
        self._run(program("mysqld", "mysql"), *self._options(), "--initialize-insecure")

    def _command(self, tls):
        secured = self._tls_options() if tls else ["--tls-version="]
        return [program("mysqld", "mysql"), *self._options(), "--mysqlx=OFF", *secured]


class MariaDb(MySql):
    kind = "mariadb"

    def _initialize(self):
        self._program = program("mariadbd", "mariadb")
        prefix = Path(self._program).parents[1]
        places = ("usr/share/mysql", "usr/share/mariadb", "share/mysql", "share/mariadb")
        [self._share, *_] = [prefix / each for each in places if (prefix / each / "english").is_dir()]
        scripts = [next(self._share.glob(f"m*_system_tables{end}.sql")).read_text() for end in ("", "_data")]
        (self.folder / "data").mkdir()
        script = "\n".join(
            ["CREATE DATABASE mysql;", "USE mysql;", "SET @auth_root_socket = NULL;", *scripts]
        )
        self._run(*self._command(tls=False), "--bootstrap", input=script)

    def _command(self, tls):
        own = [f"--lc-messages-dir={self._share}", "--skip-name-resolve", "--character-set-server=utf8mb4"]
        return [self._program, *self._options(), *own, *(self._tls_options() if tls else ["--skip-ssl"])]


class PostgreSql(Server):
    """The administrator needs no password, the user `certified` a certificate, and others a password."""

    kind = scheme = "postgresql"
    admin = "postgres"

    def sql(self, *statements, database="postgres"):
        async def run():
            connection = await self.connect(database)
            try:
                for statement in statements:
                    rows = await connection.fetch(statement)
                return [tuple(row) for row in rows]
            finally:
                await connection.close()

        with ThreadPoolExecutor(1) as thread:  # The caller may be on an event loop already.
            return thread.submit(asyncio.run, run()).result()

    async def connect(self, database):
        place = {"host": "127.0.0.1", "port": self.port, "database": database}
        return await asyncpg.connect(**place, user=self.admin, ssl=False)

    def connections(self, database):
        return len(self.sql(f"SELECT 1 FROM pg_stat_activity WHERE datname = '{database}'"))

    def __exit__(self, *_):
        if self.process:  # Killed, it would leave a System V memory segment behind.
            self.process.send_signal(signal.SIGQUIT)
            self.process.wait()
        super().__exit__()

    def kill(self):
        if self.process and self.process.poll() is None:
            # Each of its workers leads a process group of its own, and a survivor would block a restart.
            self.process.send_signal(signal.SIGSTOP)
            listing = Path(f"/proc/{self.process.pid}/task/{self.process.pid}/children")
            workers = listing.read_text().split() if listing.exists() else []
            for worker in workers:
                os.kill(int(worker), signal.SIGKILL)
            wait_until(lambda: all(map(_is_zombie, workers)), "PostgreSQL's workers to end")
        super().kill()

    def tool(self, name):
        return self._programs / name

    def _account(self):
        if os.geteuid() != 0:
            return {}
        nobody = pwd.getpwnam("nobody")
        return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": [], "cwd": self.folder}

    def _initialize(self):
        self._programs = Path(program("postgres", "postgresql")).resolve().parent
        if account := self._account():
            # PostgreSQL will not run as root, and no other user can reach a program in root's home.
            for path in (self.folder, *self.folder.rglob("*")):
                os.chown(path, account["user"], account["group"])
            if not all(folder.stat().st_mode & 0o001 for folder in self._programs.parents):
                copy = self.folder / "installation"
                shutil.copytree(self._programs.parent, copy, symlinks=True, copy_function=_link_or_copy)
                self._programs = copy / "bin"
        data = self.folder / "data"
        self._run(self.tool("initdb"), "-D", data, "-U", self.admin, "-E", "UTF8", "--no-locale", "--no-sync")
        (data / "pg_hba.conf").write_text(
            f"host all {self.admin} 127.0.0.1/32 trust\n"
            "hostssl all certified 127.0.0.1/32 cert\n"
            "host all all 127.0.0.1/32 scram-sha-256\n"
        )

    def _command(self, tls):
        settings = {
            "listen_addresses": "127.0.0.1",
            "port": self.port,
            "unix_socket_directories": "",
            "jit": "off",
            # What a killed process has written survives without it, and a restart would sync every file.
            "fsync": "off",
            # Shared memory of any other type outlives a killed server.
            "dynamic_shared_memory_type": "mmap",
            "ssl": "on" if tls else "off",
            "ssl_ca_file": self.authority.certificate,
            "ssl_cert_file": self.identity.certificate,
            "ssl_key_file": self.identity.key,
        }
        options = [f"--{name}={value}" for name, value in settings.items()]
        return [self.tool("postgres"), "-D", self.folder / "data", *options]


def _is_zombie(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"


def _link_or_copy(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)
