"""Debug logs: -print-after-all and its kin, verifier reports, and pasted pieces."""
