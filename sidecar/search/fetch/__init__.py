"""The further searches that bring the text of the hits, within one time budget."""
