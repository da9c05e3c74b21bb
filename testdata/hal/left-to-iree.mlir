// RUN: pyrepro-opt --verify-diagnostics --iree-hal-configure-executables %s
// RUN: pyrepro-opt --verify-diagnostics --iree-hal-configure-target-executable-variants %s
// RUN: pyrepro-opt --verify-diagnostics --iree-hal-materialize-dispatch-instrumentation %s
// RUN: pyrepro-opt --verify-diagnostics --iree-hal-serialize-all-executables %s
// RUN: pyrepro-opt --verify-diagnostics --iree-hal-serialize-target-executables %s
// RUN: pyrepro-opt --verify-diagnostics --iree-hal-translate-all-executables %s
// RUN: pyrepro-opt --verify-diagnostics --iree-hal-translate-target-executable-variants %s

// To do nothing would look like success.
// expected-error @+2 {{leads to machine code, which is IREE's job}}
// expected-note @unknown {{iree-compile --compile-from=}}
module @code_generation_is_refused_with_the_way_to_it {
}
