"""However the network cuts an answer up, it is read whole or not at all."""

import asyncio
from itertools import pairwise
from unittest.mock import Mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sidecar.errors import BackendError
from sidecar.web.backend.connection import Connection


@st.composite
def answers(draw):
    """The bytes of an answer, and its body."""
    parts = draw(st.lists(st.binary(min_size=1) | st.just(b"0\r\n\r\n"), max_size=4))
    body = b"".join(parts)
    sized = b"Content-Length: %d\r\n\r\n%s" % (len(body), body)
    chunks = b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in parts)
    chunked = b"Transfer-Encoding: chunked\r\n\r\n%s0\r\n\r\n" % chunks
    interim = draw(st.sampled_from([b"", b"HTTP/1.1 100 Continue\r\n\r\n"]))
    return interim + b"HTTP/1.1 200 OK\r\n" + draw(st.sampled_from([sized, chunked])), body


async def read(packets):
    connection = Connection()
    connection.connection_made(Mock(is_closing=lambda: False))
    connection.begin(b"", head_only=False)
    for packet in packets:
        connection.data_received(packet)
    connection.connection_lost(None)
    await connection.read_head()
    body = b""
    while not connection.finished:
        body += await connection.read()
    return connection.status, body


@given(answers(), st.data())
def test_packet_boundaries_do_not_matter(answer, data):
    sent, body = answer
    cuts = sorted(data.draw(st.sets(st.integers(0, len(sent)))) | {0, len(sent)})
    assert asyncio.run(read([sent[start:end] for start, end in pairwise(cuts)])) == (200, body)


@given(answers(), st.data())
def test_no_part_of_an_answer_passes_for_the_whole(answer, data):
    sent, _ = answer
    with pytest.raises(BackendError):
        asyncio.run(read([sent[: data.draw(st.integers(0, len(sent) - 1))]]))
