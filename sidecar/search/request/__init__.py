"""Recognising a request for topics, and splitting it into the backend's part and the sidecar's."""
