"""The way to a search cluster: connections, nodes, failover and TLS."""
