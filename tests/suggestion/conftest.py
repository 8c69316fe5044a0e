from tests.support.suggestions import suggestion_stub

__all__ = ["suggestion_stub"]
