"""The DB manager: keeps trials' metric points in SQLite, MySQL, MariaDB or PostgreSQL."""
