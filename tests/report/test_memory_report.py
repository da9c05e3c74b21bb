from xml.etree.ElementTree import fromstring

from report_inputs import DYNAMIC, EXAMPLES, MAIN_JOB, SLAB, SYNCED, line


def function(document):
    return document["parts"][0]["functions"][0]


def test_peak_bound_and_what_is_alive(report):
    (pool,) = function(report("memory", text=SLAB))["pools"]
    assert (pool["lifetime"], pool["peak"], pool["lower_bound"]) == ("transient", 256, 128)
    assert [(b["name"], b["offset"], b["size"], line(b), b["origin"]) for b in pool["alive"]] == [
        ("fill", 0, 64, 10, "model.py:3:1"),
        ("copy", 64, 64, 11, "model.py:4:1"),
    ]


def test_a_fill_lives_on_under_what_is_written_into_it(report):
    text = SLAB.replace(
        "copy %s[%c0], %s[%c64], %c64 : !t{%c256}", "fill %one, %s[%c64 for %c64] : i32"
    )
    text = text.replace("%s[%c64], %s[%c128]", "%s[%c64], %s[%c0]")
    (allocation,) = function(report("memory", text=text))["allocations"]
    assert [(line(b), b["end"] - b["start"]) for b in allocation["buffers"]] == [(10, 2), (11, 1)]


def test_dynamic_sizes_come_from_the_inputs_or_are_said_to_be_assumed(report):
    given = function(report("memory", "--input=5xf32=0", text=DYNAMIC))
    assert (given["peak"], given["assumed"]) == (5 * 256, {})
    assumed = function(report("memory", text=DYNAMIC))
    assert (assumed["peak"], assumed["assumed"]) == (256, {"dim (line 6)": 1})


def test_an_input_of_too_few_axes(opt):
    result = opt("--report=memory", "--input=3", text=DYNAMIC)
    assert result.exit_code == 1 and "argument 0 of @f needs an axis 0" in result.stderr


def test_each_device_has_its_own_peak(report):
    pools = function(report("memory", EXAMPLES / "two-devices.mlir", MAIN_JOB))["pools"]
    assert len({pool["device"] for pool in pools if pool["lifetime"] == "transient"}) == 2
    for pool in pools:
        assert sum(b["size"] for b in pool["alive"]) <= pool["lower_bound"] <= pool["peak"]


def test_weights_are_listed_under_the_initializers(report):
    kept = report("memory", EXAMPLES / "mlp.mlir", MAIN_JOB)["parts"][0]["initializers"]
    assert {each["lifetime"] for each in kept} == {"constant"}


def test_page_draws_buffers_by_offset_and_time(opt, tmp_path):
    opt("--report=memory", f"--report-file={tmp_path}/m.html", text=SLAB)
    page = (tmp_path / "m.html").read_text(encoding="utf-8")
    svg = fromstring(page[page.index("<svg") : page.index("</svg>") + len("</svg>")])
    boxes = [rect for rect in svg.iter("rect") if "box" in rect.get("class")]
    assert [box.get("class") for box in boxes] == ["box marked", "box marked", "box"]
    xs, ys = ([float(box.get(key)) for box in boxes] for key in "xy")
    assert xs[0] < xs[1] < xs[2] and ys[0] > ys[1] > ys[2]


def test_a_long_program_is_drawn_again_around_its_peak(opt, tmp_path):
    last = SLAB.splitlines(keepends=True)[11]
    for repeats, charts in ((1, 1), (100, 2)):
        text = SLAB.replace(last, last * repeats)
        opt("--report=memory", f"--report-file={tmp_path}/m.html", text=text)
        assert (tmp_path / "m.html").read_text(encoding="utf-8").count("<svg") == charts


def test_earlier_ir_is_told_its_step(opt):
    for passes, step in [
        ("", "refine-usage"),
        ("refine-usage", "schedule-execution"),
        ("refine-usage,schedule-execution", "reuse-allocations"),
    ]:
        result = opt(EXAMPLES / "mlp.mlir", f"--pass-pipeline={passes}", "--report=memory")
        assert result.exit_code == 1 and f"run {step} first" in result.stderr
        assert result.stderr.startswith(f"{EXAMPLES}/mlp.mlir:")


def test_a_kernel_has_no_commands(opt):
    result = opt("--report=memory", text=SYNCED)
    assert result.exit_code == 1 and "describes Stream commands" in result.stderr


def test_no_buffer_has_a_share_of_an_unknown_peak(opt):
    job = "--pass-pipeline=refine-usage,schedule-execution,inject-sync,reuse-allocations"
    text = opt(EXAMPLES / "kv-decode.mlir", job, "--report=memory").output
    table = text.partition("Alive at the transient peak")[2].partition("By device")[0]
    assert "128 B" in table and "%" not in table
