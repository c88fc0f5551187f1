import pytest
from programs import ONE_PASS, case_names, run

PROGRAM = "hipPerfTransferStrategy"
STRATEGIES = ["pageable", "pinned", "registered", "managed", "mapped", "staged"]
# The last takes several threads and chunks, and ends inside one.
SIZES = ("--sizes", "1,4097,5000001")


def test_every_strategy_delivers_in_both_directions():
    done = run(PROGRAM, *SIZES, *ONE_PASS)
    assert done.code == 0
    assert [name.split("/")[2] for name in done.names()] == STRATEGIES * 6
    for row in done.rows:
        assert row["verified"]
        assert 0 < row["cpu_time"] <= row["real_time"]
        assert (row["counters"]["setup_ns"] > 0) == ("pageable" not in row["name"])


def test_the_closing_table_follows_from_the_figures():
    done = run(PROGRAM, "--sizes", "64k", "--filter", "D2H", "-I", "3")
    reused = {row["name"].split("/")[2]: row["real_time"] for row in done.rows}
    once = {
        name: reused[name] + row["counters"]["setup_ns"]
        for name, row in zip(STRATEGIES, done.rows, strict=True)
    }
    header, table, *crossovers = (line.split() for line in done.lines if line.startswith("# D2H"))
    assert header[2:5] == ["size", "fastest-once", "fastest-reused"]
    assert table[2:5] == ["64KiB", min(once, key=once.get), min(reused, key=reused.get)]
    assert [line[-2:] for line in crossovers] == [["from", "64KiB"]] * 2
    [advice] = done.result["advice"]
    assert advice["rows"] == [table[2:]]
    assert "10%" in advice["rule"]
    assert done.lines[-2] == "# Rule: " + advice["rule"]


def test_the_sweep_is_fine_below_one_mebibyte():
    sizes = [name.split("/")[-1] for name in case_names(PROGRAM, "--filter", "H2D/pinned")]
    assert sizes[:5] == ["1B", "2B", "3B", "4B", "6B"]
    assert sizes[-6:] == ["512KiB", "768KiB", "1MiB", "4MiB", "32MiB", "512MiB"]


@pytest.mark.parametrize(
    ("fault", "cases"),
    [
        ("drop", "."),
        ("corrupt", "pageable|pinned|registered|staged"),
        ("drop:copyAcrossLink", "managed|mapped"),
        ("error:hipMemcpyAsync", "staged"),
    ],
)
def test_spoiled_work_gives_no_figure_and_no_advice(fault, cases):
    done = run(PROGRAM, *SIZES, "--filter", cases, *ONE_PASS, fault=fault)
    assert (done.code, done.rows) == (1, [])
    assert done.names("failed") == case_names(PROGRAM, *SIZES, "--filter", cases)
    assert "fastest" not in done.out


def test_a_disturbed_run_keeps_the_closing_lines_and_warns():
    done = run(PROGRAM, "--sizes", "4k", "--filter", "H2D", *ONE_PASS, fault="throttle")
    assert done.lines[-4].startswith("# H2D reused: ")
    assert done.lines[-2].startswith("# Do not trust")
    assert done.result["advice"][0]["rows"] == []
