"""Records into an index: their ids, the types of their values, the mapping and the writes."""
