"""Which fields to read when the caller names none, and how to fetch those that are named."""

from sidecar.search.fetch.discovery.evidence import Discovery

__all__ = ["Discovery"]
