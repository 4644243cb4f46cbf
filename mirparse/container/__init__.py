"""LLVM's dialect of YAML, read into a tree that keeps its positions."""
