"""The three ways to group a sample, each of which returns a `Grouping`."""
