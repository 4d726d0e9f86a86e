from sidecar.demo.docstrings import title_and_body

DOCSTRING = """smooth(x, /, width=3)

Smooth a signal, e.g. a noisy one. Uses a :func:`moving
average` over `x` [1]_.

Parameters
----------
x : array_like
    The signal.

Notes
-----
.. math:: y = \\sum x

See the *short* `guide <https://a.example/guide>`_.

>>> smooth([1, 2])
"""


def test_only_prose_is_kept():
    assert title_and_body(DOCSTRING) == (
        "Smooth a signal, e.g. a noisy one",
        "Uses a moving average over x.\n\nSee the short guide.",
    )


def test_a_lone_sentence_is_both_title_and_body():
    assert title_and_body("close the file.") == ("Close the file", "close the file.")
