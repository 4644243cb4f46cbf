# Each is imported on first use, so that output for a terminal does not pay for it.

from .diff import blame_page as blame_page
from .diff import diff_page as diff_page
from .diff import parting_entry as parting_entry
from .document import Page as Page
from .document import to_html as to_html
from .dump import dump_page as dump_page
from .entry import Entry as Entry
from .passes import passes_entry as passes_entry
from .passes import passes_page as passes_page
from .review import review_entries as review_entries
from .review import review_page as review_page
