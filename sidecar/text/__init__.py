"""Text to integer arrays: markup, languages, words and their vectors."""
