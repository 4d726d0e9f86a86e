"""One JSON object a line on standard error. Nothing that a caller sent is logged but `X-Opaque-Id`."""

import json
import logging
from datetime import UTC, datetime
from typing import Any

from sidecar.errors import frames_of

log = logging.getLogger("sidecar")

_STANDARD_FIELDS = {*vars(logging.makeLogRecord({})), "message", "color_message"}


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "pid": record.process,
            "event": record.getMessage().strip(),
        }
        line |= {name: value for name, value in vars(record).items() if name not in _STANDARD_FIELDS}
        if record.exc_info and (error := record.exc_info[1]):
            line |= {"exception": type(error).__name__, "frames": frames_of(error)}
        return json.dumps({name: value for name, value in line.items() if value is not None}, default=str)


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """The gateway leaves an answer unfinished on purpose, to break it off, and logs the cause itself."""
    return "ASGI callable returned without" not in str(record.msg)


def logging_config(level: str) -> dict[str, Any]:
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"json": {"()": JsonFormatter}},
        "filters": {"quiet": {"()": lambda: _is_worth_logging}},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
        # Libraries stay at warning: their own debug lines could hold what callers sent.
        "root": {"handlers": ["stderr"], "level": "ERROR" if level == "error" else "WARNING"},
        "loggers": {
            "sidecar": {"level": level.upper()},
            "uvicorn.error": {"filters": ["quiet"]},
            "gunicorn.error": {"level": "NOTSET", "propagate": True},
        },
    }
