"""What the initializers leave, and what they take on the way."""

from report_inputs import EXAMPLES, MAIN_JOB

from pyrepro_opt import memory_report, parse, parse_file

# The second initializer copies a weight by way of a temporary. A call reads only that copy.
MODEL = """!c = !stream.resource<constant>
!t = !stream.resource<transient>
!v = !stream.resource<variable>
util.global private @weight : !c
util.global private @packed : !c
util.global private mutable @cache : !v
util.initializer {
  %at = arith.constant 0 : i64
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %c128 = arith.constant 128 : index
  %c256 = arith.constant 256 : index
  %key = util.buffer.constant : !util.buffer = "up.weight"
  %k = util.buffer.constant : !util.buffer = "keys"
  %v = util.buffer.constant : !util.buffer = "values"
  %w, %loaded = stream.cmd.parameter.load { %key[%at] : !c{%c256} } => !stream.timepoint
  util.global.store %w, @weight : !c
  %cache = stream.resource.alloc uninitialized : !v{%c128}
  %gathered = stream.cmd.parameter.gather {
    %k[%at] -> %cache[%c0 for %c64] : !v{%c128},
    %v[%at] -> %cache[%c64 for %c64] : !v{%c128}
  } => !stream.timepoint
  util.global.store %cache, @cache : !v
  util.return
}
util.initializer {
  %c0 = arith.constant 0 : index
  %c256 = arith.constant 256 : index
  %c512 = arith.constant 512 : index
  %w = util.global.load @weight : !c
  %p = stream.resource.alloc uninitialized : !c{%c256}
  %t, %ready = stream.resource.alloca uninitialized : !t{%c512} => !stream.timepoint
  %done = stream.cmd.execute await(%ready) =>
      with(%w as %a: !c{%c256}, %t as %b: !t{%c512}, %p as %d: !c{%c256}) {
    stream.cmd.copy %a[%c0], %b[%c0], %c256 : !c{%c256} -> !t{%c512}
    stream.cmd.copy %b[%c0], %d[%c0], %c256 : !t{%c512} -> !c{%c256}
  } => !stream.timepoint
  %freed = stream.resource.dealloca await(%done) => %t : !t{%c512} => !stream.timepoint
  util.global.store %p, @packed : !c
  util.return
}
util.func public @f() {
  %c0 = arith.constant 0 : index
  %c256 = arith.constant 256 : index
  %p = util.global.load @packed : !c
  %new = stream.resource.alloc uninitialized : !v{%c256}
  %done = stream.cmd.execute with(%p as %a: !c{%c256}, %new as %b: !v{%c256}) {
    stream.cmd.copy %a[%c0], %b[%c0], %c256 : !c{%c256} -> !v{%c256}
  } => !stream.timepoint
  util.global.store %new, @cache : !v
  util.return
}
"""


def figures(text):
    process = memory_report(parse(text)).data["process"]
    return [process[key] for key in ("weights", "copies", "state", "idle", "loading_peak", "peak")]


def test_the_whole_process():
    assert figures(MODEL) == [256, 256, 128, 256, 640 + 512, 640 + 512]
    larger_call = MODEL.replace("uninitialized : !v{%c256}", "uninitialized : !v{%c256}\n$")
    larger_call = larger_call.replace("$", "%k = arith.constant 1024 : index\n$").replace(
        "$", "%more = stream.resource.alloc uninitialized : !v{%k}"
    )
    assert figures(larger_call)[-2:] == [640 + 512, 640 + 256 + 1024]


def test_weights_go_by_their_keys():
    data = memory_report(parse(MODEL)).data
    assert [
        (e["name"], e["kind"], e["size"], e["sources"]) for e in data["process"]["globals"]
    ] == [
        ("up.weight", "weight", 256, []),
        ("keys", "state", 64, []),
        ("values", "state", 64, []),
        ("@packed", "copy", 256, ["up.weight"]),
    ]
    (buffer,) = data["functions"][0]["pools"][0]["alive"]
    assert buffer["weights"] == ["up.weight"]
    assert buffer["why"][-1]["text"] == "The global @cache keeps it."


def test_a_weight_that_no_global_keeps_counts_only_while_loading():
    start, end = MODEL.index("  util.return\n}\nutil.init"), MODEL.index("  %p = stream")
    text = MODEL[:start] + "%c512 = arith.constant 512 : index\n" + MODEL[end:]
    text = text.replace("util.global.store %w, @weight : !c", "")
    assert figures(text)[:5] == [0, 256, 128, 0, 640 + 512]


def test_what_a_later_initializer_replaces_does_not_stay():
    text = MODEL.replace("%p, @packed : !c", "%p, @packed : !c\nutil.global.store %p, @weight : !c")
    text = text.replace("private @weight", "private mutable @weight")
    assert figures(text)[:5] == [0, 256, 128, 0, 640 + 512]


def test_a_weight_that_others_can_get_at_is_not_idle():
    assert figures(MODEL.replace("private @weight", "public @weight"))[3] == 0


def test_packed_constants_go_by_their_globals():
    report = memory_report(parse_file(EXAMPLES / "mlp.mlir"), MAIN_JOB.partition("=")[2])
    assert {each["name"]: each["size"] for each in report.data["process"]["globals"]} == {
        "@__constant_tensor_10x64xf32": 10 * 64 * 4,
        "@__constant_tensor_64x32xf32": 64 * 32 * 4,
        "@__constant_tensor_64x64xf32": 64 * 64 * 4,
    }


def test_the_terminal_and_the_page_show_the_process(opt):
    shown = opt("--report=memory", text=MODEL).stderr
    assert "256 B weights + 256 B copies of weights + 128 B state + 512 B for loading" in shown
    assert "made from up.weight" in shown
    assert "for loading: 512 bytes" in memory_report(parse(MODEL)).to_html()
