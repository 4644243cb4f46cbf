"""The object model. It knows nothing of Lark, rich or the command line."""
