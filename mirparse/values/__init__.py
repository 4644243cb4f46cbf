"""The frozen values: operands, types, metadata and whole statements."""
