"""The clustering engine. `pipeline.py` is the recipe."""
