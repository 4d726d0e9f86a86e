"""The files that people have, read into records, for clustering or for loading into an index."""
