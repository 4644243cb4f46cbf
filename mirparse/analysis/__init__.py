"""Analyses of a function. Each is worked out when it is asked for, and again after an edit."""
