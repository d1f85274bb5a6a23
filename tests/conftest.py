import signal

import matplotlib
from hypothesis import HealthCheck, settings

# The first example may wait for numba, so no deadline; the same examples on every run.
settings.register_profile(
    "quick", max_examples=20, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

matplotlib.use("Agg")

# A background job inherits an ignored Ctrl-C, and several tests press it.
signal.signal(signal.SIGINT, signal.default_int_handler)
