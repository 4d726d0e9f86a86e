from tests.sets.served import served

__all__ = ["served"]
