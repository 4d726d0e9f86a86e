"""Everything between the socket and the search service."""
