"""HTTP messages and JSON text, read and written as the backend does."""
