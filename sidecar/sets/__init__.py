"""Saved topic sets: topics that were found once, and that people then keep and edit in a file.

    format      what a set holds, and the query of each topic
    files       reading and writing the file
    fitting     finding topics for a new set, or among what an existing one leaves over

`sidecar.search.rewriting` serves a set as a keyword field.
"""
