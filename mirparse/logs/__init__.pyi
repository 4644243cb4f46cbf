# What the command needs of a log. Each is imported on first use, so that a `.mir` file does not pay for it.

from .snapshot import Snapshot as Snapshot
from .splitting import is_log as is_log
from .splitting import snapshots_in as snapshots_in
from .timeline import after_pass as after_pass
