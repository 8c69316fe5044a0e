"""The variables that hold Tunery's own tokens and passwords, which no trial inherits."""

from collections.abc import Mapping

from tunery.db_manager.environment import choose_database
from tunery.db_manager.url import OPTIONS
from tunery.rpc.environment import without_client_credentials, without_server_settings

_OWN = {"TUNERY_DASHBOARD_TOKEN", "TUNERY_DB", *(f"TUNERY_DB_{name.upper()}" for name in OPTIONS)}


def without_secrets(environment: Mapping[str, str], db_url: str | None) -> dict[str, str]:
    """`DB_PASSWORD` stays unless it opens the database at `db_url`: a trial may have a database too."""
    kept = without_client_credentials(without_server_settings(environment))
    if db_url and kept.get("DB_PASSWORD") == choose_database(db_url, environment).password:
        del kept["DB_PASSWORD"]
    return {name: value for name, value in kept.items() if name not in _OWN}
