- id: mirparse-check
  name: mirparse --check
  description: Reports faults in MIR files. Pass --llvm=22 for all that llc 22 would refuse.
  entry: mirparse --check --as-folder
  language: python
  files: \.mir$
