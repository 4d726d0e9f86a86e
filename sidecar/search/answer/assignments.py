"""The topics of each hit on the caller's page, whether it lies inside the window or beyond it."""

from sidecar.clustering.result import Result
from sidecar.errors import BackendError
from sidecar.search.answer.job import Job
from sidecar.search.answer.page import Assignments, Page
from sidecar.search.fetch.hits import Identity, selecting
from sidecar.search.fetch.window import Fields, fetch_options, fetch_window, to_document
from sidecar.search.threads import offload


async def assign_page(
    job: Job, page: Page, fields: Fields, result: Result, identities: list[Identity]
) -> tuple[Assignments, list[str]]:
    """The topics stand without the hits beyond the window, so a failure there is only a gap to report."""
    positions = {identity: position for position, identity in enumerate(identities)}
    inside = [hit for hit in page.identities if hit in positions]
    assignments = dict(zip(inside, result.memberships([positions[hit] for hit in inside]), strict=True))
    beyond = [hit for hit in page.identities if hit and hit not in positions]
    if not beyond or not result.topics:
        return assignments, []
    try:
        return assignments | await _assign_beyond(job, beyond, fields, result), []
    except BackendError as error:
        return assignments, [str(error)]


async def _assign_beyond(job: Job, beyond: list[Identity], fields: Fields, result: Result) -> Assignments:
    """Their text is highlighted by the same query as the window's."""
    body = (
        job.search.matching | fetch_options(fields) | {"post_filter": selecting(beyond), "size": len(beyond)}
    )
    window = await fetch_window(job.fetcher, job.search, body, "the hits beyond the window", ranked=False)
    memberships = await offload(result.assign, [to_document(hit, fields) for hit in window.hits])
    return {hit.identity: topics for hit, topics in zip(window.hits, memberships, strict=True)}
