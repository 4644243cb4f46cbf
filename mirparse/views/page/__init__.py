"""`-o FILE.html`: one self-contained page for `--passes`, `--dump` or `--diff`.

Each of the three makes a `Page` of `Entry`s, one for each function. An entry holds its `Screen`s as packed
data, which the script in `static/` unpacks when the function is opened.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)  # from __init__.pyi
