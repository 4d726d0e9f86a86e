"""The topics of each hit on the caller's page, whether it lies inside the window or beyond it."""

from sidecar.clustering.result import Result
from sidecar.errors import BackendError
from sidecar.search.answer.job import Job
from sidecar.search.answer.page import Assignments, Page
from sidecar.search.fetch.documents import chosen_hits, fetch_documents
from sidecar.search.fetch.fields import Fields
from sidecar.search.fetch.hits import Identity
from sidecar.search.resources.threads import offload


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
    search, body = job.search.lookup, chosen_hits(job.search, beyond)
    subject = "the hits beyond the window"
    fetched = await fetch_documents(job.fetcher, search, body, fields, subject, job.search.query_words)
    return dict(zip(fetched.identities, await offload(result.assign, fetched.documents), strict=True))
