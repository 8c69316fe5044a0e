#!/usr/bin/env bash
# As in the official image, the MYSQL_* variables count only while the data folder is empty, and the
# server that applies them takes no TCP connections.
set -euo pipefail

if [[ $1 == -* ]]; then set -- mysqld "$@"; fi
[[ $1 == mysqld ]] || exec "$@"

datadir=$("$@" --verbose --help 2>/dev/null | awk '$1 == "datadir" {print $2; exit}' || true)

literal() {
  local text=${1//\\/\\\\}
  echo "'${text//\'/\'\'}'"
}

first_statements() {
  echo "ALTER USER root@localhost IDENTIFIED BY $(literal "$MYSQL_ROOT_PASSWORD");"
  echo "CREATE USER root@'%' IDENTIFIED BY $(literal "$MYSQL_ROOT_PASSWORD");"
  echo "GRANT ALL ON *.* TO root@'%' WITH GRANT OPTION;"
  if [[ ${MYSQL_DATABASE-} ]]; then echo "CREATE DATABASE \`$MYSQL_DATABASE\`;"; fi
  if [[ ${MYSQL_USER-} ]]; then
    echo "CREATE USER $(literal "$MYSQL_USER")@'%' IDENTIFIED BY $(literal "$MYSQL_PASSWORD");"
    echo "GRANT ALL ON \`$MYSQL_DATABASE\`.* TO $(literal "$MYSQL_USER")@'%';"
  fi
}

if [[ ! -d $datadir/mysql ]]; then
  if [[ ${MYSQL_RANDOM_ROOT_PASSWORD-} ]]; then MYSQL_ROOT_PASSWORD=$(head -c 24 /dev/urandom | base64); fi
  : "${MYSQL_ROOT_PASSWORD:?set MYSQL_ROOT_PASSWORD or MYSQL_RANDOM_ROOT_PASSWORD}"
  mkdir -p "$datadir"
  first_statements >/tmp/first.sql
  "$@" --initialize-insecure --init-file=/tmp/first.sql
  rm /tmp/first.sql
fi
exec "$@"
