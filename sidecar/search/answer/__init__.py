"""Topics written as buckets, and joined to the caller's own page."""
