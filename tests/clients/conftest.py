from tests.search.conftest import _front, front, library

__all__ = ["_front", "front", "library"]
