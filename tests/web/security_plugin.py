"""A stand-in for OpenSearch's security plugin, in front of a real server that lacks it.

It follows the plugin's `SecurityRestFilter` and `BackendRegistry`, with basic authentication and
`ip_rate_limiting`: OPTIONS is not authenticated, a request without credentials is a failed login just as one
with a wrong password is, and an address with too many failures is refused whoever uses it.
"""

import base64
import threading

CHALLENGE = {"WWW-Authenticate": 'Basic realm="OpenSearch Security"'}
ALLOWED_TRIES = 10  # the plugin's default


def basic(user, password):
    return {"Authorization": "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()}


class SecurityPlugin:
    """A behaviour for `StandIn.behave(plugin, answers_probes=False)`.

    `permits(user, exchange)` stands for the user's roles. What it refuses is kept in `denied`.
    """

    def __init__(self, backend_url, passwords, permits=lambda user, exchange: True):
        self.passwords = passwords
        self.failed_logins = []  # targets, as the audit log has them
        self.denied = []
        self._backend_url, self._permits = backend_url, permits
        self._lock = threading.Lock()

    def __call__(self, exchange):
        if exchange.command == "OPTIONS":
            exchange.forward(self._backend_url)
        elif len(self.failed_logins) >= ALLOWED_TRIES:
            exchange.reply(401, b"Authentication finally failed")
        elif (user := self._authenticated(exchange)) is None:
            with self._lock:
                self.failed_logins.append(exchange.target)
            exchange.reply(401, b"Unauthorized", CHALLENGE)
        elif not self._permits(user, exchange):
            self.denied.append(exchange.target)
            exchange.reply(
                403, b'{"error":{"type":"security_exception","reason":"no permissions"},"status":403}'
            )
        else:
            exchange.forward(self._backend_url)

    def _authenticated(self, exchange):
        sent = exchange.headers["authorization"]
        return next(
            (user for user, word in self.passwords.items() if sent in basic(user, word).values()), None
        )
