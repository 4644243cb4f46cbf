# What the command needs of a log. Each is imported on first use, so that a `.mir` file does not pay for it.

from .choosing import after_pass as after_pass
from .choosing import last_of_each as last_of_each
from .choosing import points_shown as points_shown
from .cleaning import text_chunks as text_chunks
from .parting import Pair as Pair
from .parting import Parting as Parting
from .parting import paired as paired
from .parting import parting_of as parting_of
from .pipeline import BEFORE as BEFORE
from .pipeline import Pipeline as Pipeline
from .snapshot import Snapshot as Snapshot
from .splitting import is_log as is_log
from .splitting import snapshots_in as snapshots_in
from .spool import Spool as Spool
from .timeline import History as History
from .timeline import histories as histories
from .timeline import pass_label as pass_label
