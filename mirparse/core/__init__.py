"""The mutable nodes, and how they are read and printed.

Its files share their private names, which nothing outside may touch: other packages import from here.
A node that takes text or prints itself calls through here too, as the reader and the printer import it.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)  # from __init__.pyi
