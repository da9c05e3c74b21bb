- id: pyrepro-lint
  name: pyrepro-lint
  description: Finds races, deadlocks and lifetime faults in Stream, HAL and HIVM IR.
  entry: pyrepro-lint
  language: python
  files: \.mlir$
  # It checks files in parallel itself.
  require_serial: true
