"""From MIR text to values, by way of `grammar/mir.lark`."""
