from report_inputs import ABS, DRAIN, EXAMPLES, LOAD, SLAB, STORE, SYNCED, flag, kernel, line


def function(document):
    return document["parts"][0]["functions"][0]


def verdicts(document):
    return [each["verdict"] for each in function(document)["sync"]]


def test_each_flag_names_two_ops_and_their_bytes(report):
    *flags, barrier = function(report("sync", text=SYNCED))["sync"]
    ordered = [
        (h["earlier"]["name"], h["later"]["name"], h["hazard"], h["memory"], h["bytes"], h["exact"])
        for each in flags
        for h in each["orders"]
    ]
    first = ("load", "vabs", "read after write", "UB", [[0, 256]], True)
    second = ("vabs", "store", "read after write", "UB", [[256, 512]], True)
    assert ordered == [first, first, second, second]
    assert [line(each["partners"][0]) for each in flags] == [10, 9, 13, 12]
    assert barrier["verdict"] == "drains" and barrier["drains"][0]["name"] == "store"


def test_sync_that_orders_nothing(report, opt):
    idle = "hivm.hir.pipe_barrier[<PIPE_V>]"
    text = kernel(LOAD, *flag("MTE2", "V"), idle, ABS, *flag("V", "MTE2"), DRAIN)
    assert verdicts(report("sync", text=text)) == ["orders"] * 2 + ["nothing"] * 3 + ["drains"]
    assert opt("--report=sync", text=text).stderr.count("orders nothing") == 3


def test_a_flag_that_is_primed_for_a_loop_is_needed(report):
    found = function(report("sync", EXAMPLES / "add-tiles.mlir", "--inject-sync"))
    assert {each["verdict"] for each in found["sync"]} == {"orders", "balances", "drains"}
    assert any(hazard["loop"] for each in found["sync"] for hazard in each["orders"])


def test_the_flags_that_a_matmul_uses_inside_are_needed(report):
    set, wait = flag("M", "MTE1")
    matmul = """%n = arith.constant 16 : index
    %yes = arith.constant true
    %a = hivm.hir.pointer_cast(%c0) : memref<16x16xf16, #hivm.address_space<cbuf>>
    %c = hivm.hir.pointer_cast(%c0) : memref<16x16xf32, #hivm.address_space<cc>>
    hivm.hir.mmadL1 ins(%a, %a, %yes, %n, %n, %n : memref<16x16xf16, #hivm.address_space<cbuf>>,
        memref<16x16xf16, #hivm.address_space<cbuf>>, i1, index, index, index)
        outs(%c : memref<16x16xf32, #hivm.address_space<cc>>)"""
    text = kernel(set, matmul, wait, DRAIN)
    assert verdicts(report("sync", text=text)) == ["serves", "serves", "drains"]


def test_what_is_left_unordered_or_unbalanced_is_listed(report):
    text = kernel(LOAD, *flag("MTE2", "V"), ABS, flag("V", "MTE3")[0], STORE, DRAIN)
    found = function(report("sync", text=text))
    assert [(h["earlier"]["name"], h["later"]["name"]) for h in found["unordered"]] == [
        ("vabs", "store")
    ]
    assert [(line(each), each["fault"]) for each in found["faults"]] == [(12, "left set")]


def test_ir_without_flags(opt):
    result = opt("--report=sync", text=kernel(LOAD, ABS))
    assert result.exit_code == 1 and "run inject-sync first" in result.stderr
    result = opt("--report=sync", text=SLAB)
    assert result.exit_code == 1 and result.stderr.startswith("<stdin>:2:1: error: --report=sync")
