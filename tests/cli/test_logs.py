LOG = """\
// -----// IR Dump After First (first) //----- //
#map = affine_map<(d0) -> (d0)>
func.func @one() attributes {test.map = #map} {
  return
}

model.mlir:3:1: warning: something odd
func.func @quoted() {
^
model.mlir:3:1: note: see current operation: 
"func.func"() ({
  "func.return"() : () -> ()
}) : () -> ()
[3/7] Building...
// -----// IR Dump After Second (second) //----- //
func.func @two() {
  return %gone : i32
}

// -----// IR Dump After Third (third) //----- //
func.func @three() {
  return
}
module @final {
}
"""  # noqa: W291


def test_each_dump_is_read_apart_and_messages_are_not(opt):
    for text in (LOG, LOG.replace("\n", "\r\n"), "iree-compile: warning: slow\n" + LOG):
        result = opt(text=text)
        first, second, third, final = result.stdout.split("// -----\n")
        assert first.startswith("// IR Dump After First (first)\n#map") and "@one" in first
        assert second == "// IR Dump After Second (second)\n"
        assert "@three" in third and "@final" in final
        assert result.stderr.count("error") == 1


def test_errors_have_the_lines_of_the_log(opt):
    assert opt(text=LOG).stderr.startswith("<stdin>:17:10: error: %gone")


def test_dump_of_a_variant_needs_no_executable_around_it(opt):
    text = 'hal.executable.variant public @v target(<"llvm-cpu", "elf">) {\n}\n'
    assert "--allow-missing-symbols" in opt(text=text).stderr
    assert "variant public @v" in opt("--allow-missing-symbols", text=text).stdout
