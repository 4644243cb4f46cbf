"""Debug logs: -print-after-all and its kin, verifier reports, and pasted pieces."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)  # from __init__.pyi
