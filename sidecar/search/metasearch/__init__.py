"""One query to several sources, merged and clustered as a whole."""
