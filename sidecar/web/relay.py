"""Streams a request to the backend and its answer back, unchanged."""

from contextlib import nullcontext

from sidecar.web.backend.headers import response_headers
from sidecar.web.backend.upstream import Outgoing, Upstream
from sidecar.web.caller import Caller


async def relay(caller: Caller, outgoing: Outgoing, upstream: Upstream) -> None:
    # The backend cancels a search whose connection closes. A write goes ahead, as it would there.
    with caller.while_connected() if outgoing.repeatable else nullcontext():
        node, connection = await upstream.open(outgoing)
        try:
            # Waiting for the first of the body lets a backend that dies after its head still be a 502.
            data = await connection.read()
            await caller.start(connection.status, response_headers(connection.headers))
            while not connection.finished:
                await caller.write(data, more=True)
                data = await connection.read()
        finally:
            node.release(connection)
    await caller.write(data, more=False)
