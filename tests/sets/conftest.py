from tests.cli.conftest import shoc
from tests.sets.served import served

__all__ = ["served", "shoc"]
