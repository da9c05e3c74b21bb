- id: pyrepro-lint
  name: pyrepro-lint
  description: Finds races, deadlocks and lifetime faults in Stream, HAL and HIVM IR.
  # pre-commit names each staged file, and a named file is not excluded otherwise.
  entry: pyrepro-lint --force-exclude
  language: python
  files: \.mlir$
  # It checks files in parallel itself.
  require_serial: true
