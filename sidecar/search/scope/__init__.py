"""Topics over every match: found in a random sample, written as queries, and counted by the backend."""
