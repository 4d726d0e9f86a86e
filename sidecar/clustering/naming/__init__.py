"""Which groups are real, and what each is called."""
