"""Importing this does the slow part of starting `shoc serve`, once for all the sidecars that are forked."""

import sys
from importlib import import_module

from sidecar.web.runtime import tune_runtime

tune_runtime()  # before NumPy loads, as in the server

for name in "flask", "sidecar.cli.main", "sidecar.web.server", "sidecar.search.service":
    import_module(name)
import_module("sidecar.clustering.warming").warm_up()

assert "prometheus_client" not in sys.modules, "It must load after each server has chosen its folder."
