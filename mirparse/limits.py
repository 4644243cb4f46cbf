"""Bounds on the input, far above real use. Input past one of them is refused at once."""

FILE_SIZE = 1 << 30  # bytes
NESTING = 100  # levels of YAML collections, or of parentheses in a line
DIGITS = 4000  # in one number
CFI_OFFSET_BITS = 40  # llc reads 32, but writes more for a frame of several gigabytes
PROBLEMS = 1000  # errors collected from one file before reading stops
SUCCESSOR_LINES = 100  # in one block; each rescales the weights before it
JOINS = 100  # `/* */` comments and `!DIExpression( )` that span lines, in one instruction
LOG_LINE = 64 << 20  # bytes
DEMANGLED_NAME = 1 << 16  # characters; a symbol whose name is longer is shown as it is
REGEX_SECONDS = 2  # for one search with a directive's regex
LLC_SECONDS = 120  # for one run of llc
