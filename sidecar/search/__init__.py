"""Searches with topics: what to ask the backend, and what to answer."""
