"""OpenSearch Dashboards does not run here. This does to a specification what its Vega plugin does."""

import json
from datetime import UTC, datetime
from pathlib import Path

import urllib3

FOLDER = Path(__file__).parents[2] / "dashboards"
PARAMETERS = "ignore_unavailable=true&track_total_hits=true&timeout=30000ms&preference=1"
WHOLE_YEAR, DECEMBER = ("2024-01-01", "2024-12-31"), ("2024-12-01", "2024-12-31")


def milliseconds(day):
    return int(datetime.fromisoformat(day).replace(tzinfo=UTC).timestamp() * 1000)


def filled(node, period, interval):
    """`node` with the dashboard's times in the place of their placeholders."""
    match node:
        case {"%timefilter%": bound}:
            return milliseconds(period[["min", "max"].index(bound)])
        case {"interval": {"%autointerval%": _}}:  # under any other key, Dashboards leaves it as it is
            return filled(node | {"interval": interval}, period, interval)
        case dict():
            return {key: filled(child, period, interval) for key, child in node.items()}
    return node


def with_answer(name, url, index, period=WHOLE_YEAR, interval="1w", must=(), **clauses):
    """The specification with the sidecar's answer as its data. `clauses` are the dashboard's filters."""
    spec = json.loads((FOLDER / f"{name}.vg.json").read_text(encoding="utf-8"))
    request = spec["data"][0].pop("url")
    assert request["%context%"]
    assert "query" not in request["body"]  # Dashboards refuses one beside %context%
    times = {"gte": period[0], "lte": period[1], "format": "strict_date_optional_time"}
    query = {"bool": {"must": [*must, {"range": {request["%timefield%"]: times}}], **clauses}}
    body = filled(request["body"], period, interval) | {"query": query}
    spec["data"][0]["values"] = urllib3.request(
        "POST", f"{url}/{index}/_search?{PARAMETERS}", json=body
    ).json()
    return spec
