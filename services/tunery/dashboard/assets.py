"""The files of the pages, and the rules that a browser holds them to."""

from pathlib import Path

WEB = Path(__file__).parent / "web"

CONTENT_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}

# With Trusted Types, the browser itself refuses to read any string as markup.
BASE_POLICY = (
    "default-src 'none'; base-uri 'none'; form-action 'none'; "
    "require-trusted-types-for 'script'; trusted-types default"
)


def read_assets() -> dict[str, str]:
    """By their paths below `web`."""
    files = sorted(path for path in WEB.rglob("*") if path.suffix in CONTENT_TYPES)
    return {path.relative_to(WEB).as_posix(): path.read_text(encoding="utf-8") for path in files}
