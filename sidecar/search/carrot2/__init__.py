"""The protocol of the Carrot2 plugin."""
