from .differences import Difference as Difference
from .differences import review as review
from .summary import Summary as Summary
from .summary import title as title
