"""Keeps sniffing clients on the sidecar, by giving them its address as that of every node."""

import dataclasses
import json
import re

from sidecar.search.wire.messages import Reply
from sidecar.web.backend.headers import find
from sidecar.web.backend.upstream import Upstream
from sidecar.web.caller import Caller

# What the Python, JavaScript, Java, Go, Ruby and .NET clients ask. With any other metric or
# parameter, such as `pretty` or `filter_path`, it is a person or a tool that asks.
_SNIFF = re.compile(
    rb"/_nodes(/_all)?/http((,|%2[Cc])settings)?/?(\?((timeout|flat_settings)(=[^&;]*)?[&;]?)*)?"
)
_PERSON = re.compile(rb"curl/|Wget/|HTTPie/|Mozilla/|PostmanRuntime/")
_HOST = re.compile(r"(?P<name>[\w.-]+|\[[\w:.]+\])(?P<port>:\d+)?", re.ASCII)


def is_sniffing(caller: Caller) -> bool:
    return (
        caller.method == "GET"
        and _SNIFF.fullmatch(caller.target) is not None
        and not _PERSON.match(find(caller.headers, b"user-agent") or b"")
    )


async def answer_sniffing(caller: Caller, upstream: Upstream, publish_address: str | None) -> Reply:
    uncompressed = [header for header in caller.headers if header[0] != b"accept-encoding"]
    reply = await upstream.fetch(dataclasses.replace(caller.as_outgoing(), headers=uncompressed))
    address = publish_address or _address_used(caller)
    if address is None or reply.status != 200 or "json" not in dict(reply.headers).get("content-type", ""):
        return reply
    answer = json.loads(reply.body)
    for node in answer.get("nodes", {}).values():
        if "http" in node:
            node["http"]["publish_address"] = address
    return dataclasses.replace(reply, body=json.dumps(answer, separators=(",", ":")).encode())


def _address_used(caller: Caller) -> str | None:
    host = _HOST.fullmatch((find(caller.headers, b"host") or b"").decode("latin-1"))
    if host is None:
        return None
    secure = caller.scheme == "https" or find(caller.headers, b"x-forwarded-proto") == b"https"
    return host["name"] + (host["port"] or (":443" if secure else ":80"))
