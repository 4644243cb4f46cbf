from .modes.passes import page_of as page_of
