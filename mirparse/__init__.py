"""Parse, check, edit and print LLVM Machine IR (`.mir`), without LLVM."""

import lazy_loader

__version__ = "0.4.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)  # from __init__.pyi
