"""The explorer: static files that use only the public API, and a report made from the same views."""

from pathlib import Path

STATIC_FOLDER = Path(__file__).parent / "static"

# Trusted Types make the browser refuse every way of turning a string into markup or script.
CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
