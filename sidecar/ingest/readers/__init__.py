"""Files to records. `formats` chooses the reader, and `folders` reads every file of a folder."""
