"""Which language a text is in, and what each language makes of a word."""
