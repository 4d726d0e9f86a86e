"""Take out of a text what is no subject, before it is split into words."""
