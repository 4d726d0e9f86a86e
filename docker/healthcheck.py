#!/usr/bin/env python
"""Exit with 0 if the sidecar in this container answers: shoc-healthcheck [health|ready]

It finds the sidecar by the variables that configure it, SHOC_PORT and SHOC_TLS_CERT.
"""

import http.client
import os
import ssl
import sys

# Kubernetes sets SHOC_PORT=tcp://... beside any Service named shoc.
port = os.environ.get("SHOC_PORT", "")
address = f"127.0.0.1:{port if port.isdigit() else 9201}"

if os.environ.get("SHOC_TLS_CERT"):
    # The certificate names the service, not loopback, and no secret is sent.
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
    connection = http.client.HTTPSConnection(address, timeout=4, context=tls)
else:
    connection = http.client.HTTPConnection(address, timeout=4)

try:
    connection.request("GET", f"/_shoc/{sys.argv[1] if sys.argv[1:] else 'health'}")
    status = connection.getresponse().status
except OSError as error:
    sys.exit(f"{address}: {error}")
sys.exit(0 if status == 200 else f"{address} answered {status}")
