// RUN: pyrepro-opt --split-input-file --verify-diagnostics --iree-stream-verify-input %s

// expected-error @+2 {{contains public functions with a result}}
// expected-error @+1 {{is illegal for this phase}}
flow.executable @returns_its_result {
  flow.executable.export @f
  builtin.module {
    func.func @f(%n: i32) -> i32 {
      return %n : i32
    }
  }
}

// -----

flow.executable @private_helper_may_return {
  builtin.module {
    func.func private @helper(%n: i32) -> i32 {
      return %n : i32
    }
  }
}
