import os

from hypothesis import HealthCheck, settings

# Seeded, so that a run never differs from the last. HYPOTHESIS_EXAMPLES=5000 makes a long one.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("HYPOTHESIS_EXAMPLES", "150")),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
