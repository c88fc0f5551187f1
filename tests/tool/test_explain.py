"""`hipperf explain` on recordings from an H100, and on made-up programs whose times are known.

tests/trial/record_traces.py made the recordings. They are cut down, and so is their result file.
"""

import gzip
import json
import random
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from made_up_traces import Program
from pytest import approx

from hipperf.cli import main
from hipperf.explain import analysis, kineto, nsight

TRACES = Path(__file__).parent / "traces"
MACHINE = ["--machine", TRACES / "machine.json"]
TRUTH = json.loads((TRACES / "truth.json").read_text())
UPLOAD, PINNED = "HtoD (Pageable -> Device)", "HtoD (Pinned -> Device)"


def recording(name):
    return TRACES / f"{name}.json.gz"


@pytest.fixture
def run(capsys, tmp_path):
    def run(*words, code=0):
        words = [
            word.save(tmp_path / f"{place}.json") if isinstance(word, Program) else word
            for place, word in enumerate(words)
        ]
        assert main(["explain", *map(str, words)]) == code
        return "".join(capsys.readouterr())

    return run


@pytest.fixture
def explain(run):
    return lambda *words, code=0: json.loads(run(*words, "--format=json", code=code))


def savings(answer):
    return {remedy["kind"]: remedy["saving"] for remedy in answer["remedies"]}


def fetching(program, waits=True):
    for _ in range(10):
        program.launch(100, host=80)
        if waits:
            program.copy(4, 1)


def uploading(program):
    program.copy(47_000_000, 5000, UPLOAD)
    program.launch(1000)
    program.synchronize()


@pytest.mark.parametrize("name", TRUTH)
def test_a_recording_gets_its_remedy_alone_with_about_the_true_gain(explain, name):
    answer, truth = explain(recording(name), *MACHINE), TRUTH[name]
    true = 1 - truth["step_us_after"] / truth["step_us"]
    assert savings(answer) == ({truth["remedy"]: approx(true, abs=0.1)} if truth["remedy"] else {})
    assert answer["gpu_bound"] == (truth["remedy"] is None)
    assert answer["replay_error"] < 0.01
    assert sum(answer["parts_us"].values()) == approx(answer["step_us"])


def test_the_profiler_s_cost_is_taken_off(explain):
    answer, true = explain(recording("medium-layers")), TRUTH["medium-layers"]["step_us"]
    assert answer["step_us"] > 1.8 * true
    assert answer["step_us_without_profiler"] == approx(true, rel=0.15)


def test_a_remedy_has_its_line_its_change_and_its_condition(run):
    text = run(recording("logits-download-stack"), *MACHINE)
    assert "aten::copy_ in record_traces.py(" in text
    assert "pin_memory=True" in text
    assert "Safe if the buffers are reused" in text


@pytest.mark.parametrize("name", ["emptied-cache", "logits-download", "registered-each-step"])
def test_steps_are_found_without_marks(explain, tmp_path, name):
    events = json.loads(gzip.decompress(recording(name).read_bytes()))["traceEvents"]
    path = tmp_path / "bare.json"
    path.write_text(json.dumps([one for one in events if "ProfilerStep" not in one["name"]]))
    bare, marked = explain(path, *MACHINE), explain(recording(name), *MACHINE)
    assert bare["step_us"] == approx(marked["step_us"], rel=0.03)
    assert savings(bare) == approx(savings(marked), abs=0.03)


def test_the_layers_of_one_step_are_not_taken_for_steps(explain):
    program = Program()
    for name in [*(f"part {n}" for _ in range(6) for n in range(25)), "head"]:
        program.launch(2, name)
    assert explain(program)["steps"] == 1


@pytest.mark.parametrize("marked", [True, False])
def test_the_host_overlaps_the_gpu_once_the_waits_are_gone(explain, marked):
    def step(program):
        fetching(program)
        program.launch(1, "last")

    answer = explain(Program().steps(step, marked=marked))
    assert answer["step_us"] == approx(10 * (80 + 5 + 100 + 4) + 25, rel=0.02)
    assert answer["parts_us"]["kernel"] == approx(1001, abs=2)
    assert savings(answer) == {"sync": approx(1 - 1110 / 1915, abs=0.04)}


def test_a_step_that_does_not_wait_lasts_until_the_gpu_is_done(explain):
    answer = explain(Program().steps(lambda program: [program.launch(500) for _ in range(10)]))
    assert answer["step_us"] == approx(5010)
    assert (answer["gpu_bound"], answer["remedies"]) == (True, [])


def test_a_graph_takes_in_the_autograd_thread_but_not_the_application_s_own_code(explain):
    def step(program):
        program.now += 2000
        for program.thread in (1, 2, 2, 1):
            for _ in range(25):
                program.launch(2)
        program.synchronize()

    answer = explain(Program().steps(step))
    assert answer["parts_us"]["host"] == approx(1920, abs=10)
    assert savings(answer) == {"graph": approx(1 - 2200 / 4230, abs=0.03)}


def test_a_copy_that_another_stream_hides_gains_nothing(explain):
    def step(program):
        program.now += 1500
        program.launch(5200, stream=8)
        program.copy(47_000_000, 5000, UPLOAD)
        program.synchronize()

    answer = explain(Program().steps(step), *MACHINE)
    assert (answer["gpu_bound"], answer["remedies"]) == (False, [])


def test_a_stream_still_waits_for_another_after_a_remedy(explain):
    def step(program):
        program.copy(47_000_000, 5000, UPLOAD)
        program.launch(1000)
        program.free[8] = program.free[7]
        program.launch(1000, stream=8)
        program.synchronize()

    [remedy] = explain(Program().steps(step), *MACHINE)["remedies"]
    assert remedy["step_us_after"] == approx(3040, abs=30)


def test_a_thread_beside_the_main_one_does_not_hold_it(explain):
    def step(program):
        start, program.thread = program.now, 2
        program.copy(47_000_000, 5000, UPLOAD, stream=8)
        program.now, program.thread = start, 1
        for _ in range(10):
            program.launch(10, host=600)

    answer = explain(Program().steps(step), *MACHINE)
    assert answer["step_us"] == approx(6041, abs=5)
    assert "pin" not in savings(answer)


def test_pinning_needs_a_rate_from_the_machine_or_the_trace(explain):
    answer = explain(Program().steps(uploading), code=125)
    assert (answer["remedies"], list(answer["not_estimated"])) == ([], ["pin"])
    both = Program().steps(lambda one: (one.copy(4_000_000, 200, PINNED), uploading(one)))
    assert savings(explain(both)) == {"pin": approx((5000 - 2350) / 6260, abs=0.02)}


def test_copies_and_launches_far_slower_than_the_machine_s_are_named(explain):
    def step(program):
        program.copy(47_000_000, 4000, PINNED)
        for _ in range(10):
            program.call("LaunchKernel", program.now + 30, program.work("kernel", "k", 50, 7))

    assert explain(Program().steps(step), *MACHINE)["slower_than_machine"] == [
        "H2D copies of pinned memory ran at 11.8 GB/s, and the machine does 47.1 GB/s.",
        "cudaLaunchKernel took 30.0 us, and the machine's launch 3.7 us.",
    ]
    assert explain(recording("logits-download-after"), *MACHINE)["slower_than_machine"] == []


def test_a_replay_that_misses_the_trace_gives_no_figure(explain):
    def step(program):
        fetching(program)
        program.call("StreamSynchronize", program.now + 50_000)

    answer = explain(Program().steps(step), code=125)
    assert answer["replay_error"] > 0.9
    assert (answer["remedies"], answer["step_us_without_profiler"]) == ([], None)
    assert "cudaStreamSynchronize waited 49 ms" in answer["conclusion"]


def test_a_first_launch_is_no_gain_for_a_graph(run):
    program = Program()
    start, program.now = program.now, program.now + 9000
    correlation, program.now = program.work("kernel", "first", 1, 7), start
    program.call("LaunchKernel", start + 9000, correlation)
    fetching(program, waits=False)
    assert "after a warm-up" in run(program, code=125)


@pytest.mark.parametrize("offset", [-400, 30])
def test_the_gpu_s_clock_may_differ_from_the_host_s(explain, offset):
    program = Program().steps(fetching)
    expected = savings(explain(program))
    for event in program.events:
        event["ts"] += offset * (event["cat"] in ("kernel", "gpu_memcpy"))
    assert savings(explain(program)) == approx(expected, abs=0.04)


@pytest.mark.parametrize("seed", range(15))
def test_a_random_program_is_replayed_and_no_gain_shortens_its_kernels(tmp_path, seed):
    choose = random.Random(seed).choice
    actions = [
        lambda one: one.launch(choose([1, 30, 300]), stream=choose([7, 8]), host=choose([3, 400])),
        lambda one: one.copy(choose([4, 9000]), 2),
        lambda one: one.copy(10_000_000, 900, UPLOAD, choose([7, 8])),
        lambda one: one.call("Free", max([one.now, *one.free.values()]) + 100),
    ]
    program = Program().steps(
        lambda one: [choose(actions + actions[:1] * 5)(one) for _ in range(30)]
    )
    found = analysis.explain(kineto.read(program.save(tmp_path / "trace.json")), None)
    assert found.replay_error < 0.01
    assert sum(found.traced.parts.values()) == approx(found.traced.step_us)
    for gain in found.gains:
        assert 0.05 <= gain.saving < 1 - found.traced.parts["kernel"] / 2 / found.traced.step_us


@pytest.mark.parametrize("key", ["size", "bytes"])
def test_on_rocm_the_call_gives_a_copy_s_direction_and_size(explain, tmp_path, key):
    def step(program):
        program.hip_copy(5000, "HtoD (Host -> Device)", kind="1", **{key: "47000000"})
        program.hip_copy(900, "DtoD (Device -> Device)", kind="2", **{key: "46000000"})

    path = Program("hip").steps(step).save(tmp_path / "trace.json")
    copies = {(one.direction, one.bytes) for call in kineto.read(path).calls for one in call.works}
    assert copies == {("H2D", 47_000_000), ("D2H", 46_000_000)}
    (machine := tmp_path / "amd.json").write_text(MACHINE[1].read_text().replace("nvidia", "amd"))
    [remedy] = explain(path, "--machine", machine)["remedies"]
    assert (remedy["kind"], remedy["calls"]) == ("pin", 1)
    assert remedy["saving"] == approx(4000 / 5935, abs=0.01)
    assert list(explain(path, code=125)["not_estimated"]) == ["pin"]


def test_nsight_systems_gives_the_same_answer(explain, tmp_path):
    program = Program().steps(lambda one: (uploading(one), fetching(one)))
    exported = explain(program.export(tmp_path / "a b?#.sqlite"), *MACHINE)
    assert list(savings(exported)) == ["pin", "sync"]
    assert savings(exported) == approx(savings(explain(program, *MACHINE)))
    assert exported["notes"][0] == "Of 2 processes, this is the busiest, 5."


def test_nsight_systems_may_record_a_graph_as_a_whole(explain, tmp_path):
    program = Program().steps(lambda one: (one.launch(900), one.synchronize()))
    with closing(sqlite3.connect(path := program.export(tmp_path / "trace.sqlite"))) as database:
        database.execute(f"ALTER TABLE {nsight.KIND}KERNEL RENAME TO {nsight.KIND}GRAPH_TRACE")
    assert explain(path)["parts_us"]["kernel"] == approx(900)


@pytest.mark.parametrize("cause", ["kernels", "copies", "runtime calls", "host code", None])
def test_two_traces_show_where_the_added_time_went(explain, cause):
    def program(slow):
        def step(one):
            one.copy(10_000_000, 300 + 500 * (slow == "copies"), PINNED)
            one.call("GetDeviceProperties", one.now + 1 + 500 * (slow == "runtime calls"))
            one.launch(300 + 500 * (slow == "kernels"), host=20 + 500 * (slow == "host code"))
            one.synchronize()

        return Program().steps(step)

    answer = explain(program(""), program(cause))
    assert answer["cause"] == cause
    added = {name: part["added_us"] for name, part in answer["parts"].items()}
    assert added == approx({name: 500 * (name == cause) for name in added}, abs=1)


def test_stacks_on_one_side_are_not_blamed_on_the_host_code(run):
    old, new = recording("logits-download"), recording("logits-download-stack")
    assert "Record both alike" in run(old, new, code=125)


def test_names_stay_text_and_the_page_shows_before_and_after(run):
    program = Program().steps(fetching)
    program.event("python_function", "<script>x</script>\x1b[2J[b](c)", 0, 1e6)
    page = run(program, "--format=html")
    assert "&lt;script&gt;" in page
    assert "<script" not in page
    assert page.index("Before, without the profiler") < page.index("After: Drop the waits")
    assert "\x1b" not in run(program)
    assert "<script>" not in run(program, "--format=markdown")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_the_encoding_does_not_matter(explain, tmp_path, encoding):
    path = Program().steps(fetching).save(tmp_path / "trace.json")
    expected = explain(path)
    path.write_text(path.read_text().replace('"name": "kernel"', '"name": "é"'), encoding)
    assert explain(path) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "the file is empty"),
        (b"NVIDIA Tegra Profiler Report", "nsys export --type sqlite"),
        (MACHINE[1].read_bytes(), "export_chrome_trace"),
        (b'{"traceEvents": [{"ph": "X", "ts', "damaged or cut short"),
        (recording("large-layers").read_bytes()[:900], "cut short"),
        (b'{"traceEvents": []}', "no work on a GPU"),
        (b'{"traceEvents": [{"ph": "X", "ts": "noon"}]}', "a damaged event"),
        (b'{"traceEvents": [{"ph": "X", "cat": "kernel", "ts": 1}]}', "no calls"),
        (b'{"traceEvents": ' + b"[" * 100_000, "damaged"),
        (b"SQLite format 3\0" + bytes(200), "the database is damaged"),
    ],
    ids=range(10),
)
def test_another_file_gets_its_cause(run, tmp_path, content, message):
    (path := tmp_path / "file").write_bytes(content)
    assert message in run(path, code=2)


def test_a_machine_of_another_vendor_is_refused(run):
    assert "from the platform nvidia" in run(Program("hip").steps(fetching), *MACHINE, code=2)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("H100 80GB HBM3", "T4", "from the GPU NVIDIA T4"),
        ('"time_unit"', '"flags": ["shared"], "time_unit"', "no figure"),
    ],
)
def test_the_file_of_another_gpu_or_a_disturbed_run_is_refused(run, tmp_path, old, new, message):
    (machine := tmp_path / "machine.json").write_text(MACHINE[1].read_text().replace(old, new))
    assert message in run(recording("logits-download"), "--machine", machine, code=2)


@pytest.mark.parametrize("write", [Program.save, Program.export])
def test_the_answer_never_replaces_a_trace(run, tmp_path, write):
    program = Program().steps(fetching)
    content = (path := write(program, tmp_path / "other")).read_bytes()
    assert "must not replace a trace" in run(program, "-o", path, code=2)
    assert path.read_bytes() == content


def launching(count=3, host=20, call=4, steps=5, marked=True):
    def step(program):
        for number in range(count):
            program.now += host() if callable(host) else host
            start, program.now = program.now, program.now + call
            correlation, program.now = program.work("kernel", f"k{number}", 2, 7), start
            program.call("LaunchKernel", start + call, correlation)

    return Program().steps(step, steps, marked)


def test_more_unmarked_steps_are_not_a_slower_step(explain):
    one, two = (launching(30, steps=steps, marked=False) for steps in (1, 2))
    assert "30 kernels against 60" in explain(one, two, code=125)["conclusion"]
    assert explain(launching(30), launching(30, host=40, steps=1, marked=False))["cause"]


def test_steps_that_vary_widely_are_not_called_the_same(explain):
    times = iter([100, 100, 900, 100, 900])
    uneven = launching(1, lambda: next(times))
    assert "vary so much" in explain(launching(1, 300), uneven, code=125)["conclusion"]


def test_a_wait_for_another_process_is_not_blamed_on_the_runtime(explain):
    held = Program().steps(lambda one: (fetching(one), one.call("Synchronize", one.now + 50_000)))
    answer = explain(Program().steps(fetching), held, code=125)
    assert (answer["cause"], "waited 49 ms" in answer["conclusion"]) == (None, True)


def test_a_launch_that_is_always_slow_is_no_start_up(explain):
    assert explain(launching(), launching(call=2000))["cause"] == "runtime calls"


def test_a_graph_without_operators_can_be_compared(explain):
    graph = Program().steps(
        lambda one: one.call("GraphLaunch", one.now + 9, one.work("kernel", "k", 50, 7))
    )
    assert explain(recording("medium-layers"), graph)["cause"]


def test_a_gpu_that_waits_in_a_collective_does_not_clear_the_runtime(explain):
    program = Program().steps(lambda one: (one.launch(300), one.launch(700, "ncclDevKernel")))
    assert "for 70% of a step only with collectives" in explain(program)["conclusion"]


def test_a_small_gain_does_not_hide_one_that_has_no_estimate(explain):
    answer = explain(Program().steps(lambda one: (uploading(one), fetching(one))))
    assert (list(savings(answer)), "Pinning may save" in answer["conclusion"]) == (["sync"], True)


@pytest.mark.parametrize("word", ["inf", "-nan", "Infinity"])
def test_a_rate_that_is_not_finite_does_not_spoil_the_trace(explain, tmp_path, word):
    path = Program().steps(fetching).save(tmp_path / "trace.json")
    expected = explain(path)
    path.write_text(path.read_text().replace('"bytes"', f'"GB/s": {word}, "bytes"'))
    assert explain(path) == expected


@pytest.mark.parametrize(
    "change",
    [f"{nsight.KIND}MEMCPY SET bytes = 'x'", "StringIds SET value = 1 WHERE value LIKE 'cuda%'"],
)
def test_a_value_of_the_wrong_type_in_a_database_is_damage(run, tmp_path, change):
    path = Program().steps(fetching).export(tmp_path / "trace.sqlite")
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(f"UPDATE {change}")
    assert "the database is damaged" in run(path, code=2)


def test_a_backlog_that_is_only_assumed_is_stated(run):
    program = Program()
    program.free[7] = program.now + 8020
    program.launch(1000)
    assert "The first 8 ms are left out" in run(program)
