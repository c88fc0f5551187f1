"""Warnings, errors and limits, each with its place and cause."""

import os

import pytest

from hit import blocks, discover


def assert_refused(scan, message):
    assert (scan.status, scan.out, scan.err) == (1, "", message + "\n")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("XXBUILD: b %s", "switched-off directive 'XXBUILD:'"),
        ("XXTEST_NAMED:%t it's", "switched-off directive 'XXTEST_NAMED:'"),
        ("#TEST: %t", "switched-off directive '#TEST:'"),
        ("RUN: %t", "unknown directive 'RUN:'"),
        ("TEST %t", "unknown directive 'TEST'"),
        ("BUILD: b %s EXCLUDE_HIP_PLATFORM nvcc host", "unknown EXCLUDE_HIP_PLATFORM 'nvcc'"),
        ("TEST: b EXCLUDE_HIP_RUNTIME x EXCLUDE_HIP_PLATFORM all", "unknown EXCLUDE_HIP_RUNTIME"),
        ("TEST: b EXCLUDE_HIP_COMPILER x EXCLUDE_HIP_PLATFORM all", "unknown EXCLUDE_HIP_COMPILER"),
        ("TEST: b EXCLUDE_HIP_LIB_TYPE x shared", "unknown EXCLUDE_HIP_LIB_TYPE 'x'"),
    ],
)
def test_a_warning_does_not_stop_the_scan(tree, line, cause):
    tree.add("a.cpp", line, "BUILD: %t %s")
    scan = tree.scan()
    assert (scan.targets, scan.tests) == (["a"], [])
    [warning] = scan.err.splitlines()
    assert warning.startswith(f"a.cpp:2: warning: {cause}")


@pytest.mark.parametrize(
    "text", ["// HIT_START\n// BUILD: %t %s\n// HIT_END\n", "// /* HIT_START\n// * BUILD: %t %s\n"]
)
def test_a_block_in_line_comments_is_switched_off(tree, text):
    tree.write("a.cpp", text)
    scan = tree.scan()
    assert scan.targets == []
    assert scan.err == "a.cpp:1: warning: switched-off block ignored: HIT_START follows //\n"


@pytest.mark.parametrize(
    "rest",
    [
        "",
        "\n * BUILD: %t %s\n */\nint main() {}\n",
        "\n/* HIT_START\n * HIT_END\n */\n",
        " */\nint x;\n/* HIT_END */\n",
        "\n */ int x;\n/* HIT_END */\n",
    ],
)
def test_a_block_needs_an_end_inside_its_comment(tree, rest):
    tree.write("a.cpp", "\n\n/* HIT_START" + rest)
    assert_refused(tree.scan(), "a.cpp:3: error: HIT_START has no HIT_END")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("BUILD:", "BUILD has no target"),
        ("BUILD: EXCLUDE_HIP_PLATFORM all", "BUILD has no target"),
        ("BUILD: %t HIPCC_OPTIONS -O2", "BUILD has no source"),
        ("BUILD_CMD:", "BUILD_CMD has no target"),
        ("BUILD_CMD: %t", "BUILD_CMD has no command"),
        ('TEST: ""', "TEST has no target"),
        ("TEST_NAMED:", "TEST_NAMED has no target"),
        ("TEST_NAMED: %t", "TEST_NAMED has no test name"),
        ("TEST: %t it's", "the quote ' is never closed"),
        ('TEST: %t "a', 'the quote " is never closed'),
        ("TEST: %t \0", "the line holds a NUL character"),
        ("BUILD: ../b %s", "the target '../b' is not a name inside its folder"),
        (f"BUILD: {'x' * 256} %s", "the target is longer than 255 bytes"),
        ("BUILD: /b %s", "the target '/b' is not a name inside its folder"),
    ],
)
def test_a_malformed_directive_is_an_error(tree, line, cause):
    tree.add("a.cpp", line)
    assert_refused(tree.scan(), f"a.cpp:2: error: {cause}")


@pytest.mark.parametrize(
    ("first", "second", "what"),
    [
        ("BUILD: x %s", "BUILD: x %s", "target 'x'"),
        ("BUILD: x %s", "BUILD_CMD: x true", "target 'x'"),
        ("TEST: x 1 2", "TEST: x 12", "test 'performance_tests/x12.tst'"),
        ("TEST: x", "TEST_NAMED: y x", "test 'performance_tests/x.tst'"),
    ],
)
def test_two_active_entries_cannot_share_a_name(tree, first, second, what):
    tree.add("a.cpp", first)
    tree.add("b.cpp", second + " EXCLUDE_HIP_PLATFORM amd")
    assert_refused(tree.scan(), f"b.cpp:2: error: duplicate {what}, first defined at a.cpp:2")
    assert tree.scan(platform="amd").status == 0


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["BUILD: %t %s gone.cpp"], "missing source 'gone.cpp'"),
        (["BUILD: %t %s DEPENDS gone"], "unknown dependency 'gone'"),
        (["BUILD: %t %s DEPENDS twin"], "ambiguous dependency 'twin'"),
        (["BUILD: %t %s DEPENDS %t"], "dependency cycle: a -> a"),
        (["BUILD: a %s DEPENDS b", "BUILD_CMD: b true DEPENDS a"], "dependency cycle: a -> b -> a"),
        (["BUILD: x %s"], "the target 'x' has the name of a folder of targets"),
        (
            ["TEST: a\\b"],
            "ctest cannot start 'performance_tests/a\\b', which has a backslash in its path",
        ),
    ],
)
def test_only_generating_a_build_checks_sources_and_dependencies(tree, lines, cause):
    tree.add("a.cpp", *lines)
    for folder in "xy":
        tree.add(f"{folder}/twin.cpp", "BUILD: %t %s")
    assert tree.scan().status == 0
    assert_refused(tree.generate(), f"a.cpp:2: error: {cause}")


def test_a_dependency_may_be_excluded_or_in_another_folder(tree):
    tree.add("a.cpp", "BUILD: %t %s DEPENDS b c x/c", "BUILD_CMD: b true EXCLUDE_HIP_PLATFORM host")
    tree.add("x/c.cpp", "BUILD: %t %s EXCLUDE_HIP_PLATFORM host")
    for platform in ("host", "amd"):
        scan = tree.generate(platform=platform)
        assert (scan.status, scan.err) == (0, "")


def test_a_missing_tree_is_an_error(tree):
    tree.root.rmdir()
    cause = "cannot read the folder: No such file or directory"
    assert_refused(tree.scan(), f"{tree.root}: error: {cause}")


def test_a_pipe_is_not_read(tree):
    os.mkfifo(tree.root / "a.cpp")
    assert_refused(tree.scan(), "a.cpp:1: error: not a regular file")


def test_the_limit_on_a_line(tree):
    longest = "TEST: a ".ljust(65_536, "x")
    tree.add("a.cpp", longest)
    assert tree.scan().args == [[longest[8:]]]
    tree.add("a.cpp", longest + "x")
    assert_refused(tree.scan(), "a.cpp:2: error: the line is longer than 65536 characters")


def test_the_limit_on_a_file(tree):
    os.truncate(tree.write("a.cpp", ""), (64 << 20) + 1)
    assert_refused(tree.scan(), "a.cpp:1: error: larger than 64 MiB")


def test_the_limit_on_a_tree(tree, monkeypatch):
    monkeypatch.setattr(discover, "MAX_SOURCES", 1)
    tree.write("a.cpp", "")
    assert tree.scan().status == 0
    tree.write("b.cpp", "")
    assert_refused(tree.scan(), f"{tree.root}: error: more than 1 sources")


@pytest.mark.parametrize(
    ("module", "limit", "enough", "message"),
    [
        (blocks, "MAX_SOURCE_LINES", 5, "x/y/a.c:1: error: more than 4 lines"),
        (blocks, "MAX_DIRECTIVES", 3, "x/y/a.c:3: error: the tree has more than 2 directives"),
        (blocks, "MAX_DIRECTIVE_CHARACTERS", 21, "x/y/a.c:3: error: the tree's directives pass 20"),
        (discover, "MAX_FOLDERS", 3, "error: more than 2 folders"),
        (discover, "MAX_FOLDER_DEPTH", 2, "x/y: error: more than 1 folders deep"),
    ],
)
def test_the_limits_on_counts(tree, monkeypatch, module, limit, enough, message):
    tree.add("a.c", "TEST: a")
    tree.add("x/y/a.c", "TEST: a", "TEST: b")
    monkeypatch.setattr(module, limit, enough)
    assert len(tree.scan().tests) == 3
    monkeypatch.setattr(module, limit, enough - 1)
    scan = tree.scan()
    assert scan.status == 1
    assert message in scan.err


def test_the_limit_on_a_chain_of_dependencies(tree):
    chain = [f"BUILD_CMD: t{number + 1} true DEPENDS t{number}" for number in range(251)]
    tree.add("a.cpp", "BUILD_CMD: t0 true", *chain[:-1])
    assert tree.generate().status == 0
    tree.add("a.cpp", "BUILD_CMD: t0 true", *chain)
    assert_refused(tree.generate(), "a.cpp:253: error: dependencies more than 250 deep")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be"])
def test_a_source_in_utf_16_is_not_passed_over(tree, encoding):
    file = tree.add("a.cpp", "BUILD: %t %s")
    file.write_bytes(file.read_text().encode(encoding))
    assert_refused(tree.scan(), "a.cpp:1: error: the file is in UTF-16; save it as UTF-8")


def test_backups_and_a_link_back_up_are_left_out(tree):
    for name in ("a.cpp", "a.cpp~", "#a.cpp#", "a.cpp.orig", "._a.cpp"):
        tree.add(name, "BUILD: a %s")
    (tree.root / ".#a.cpp").symlink_to("user@host.1")
    (tree.root / "again").symlink_to(".")
    assert tree.scan().targets == ["a"]


def test_a_loop_of_links_is_no_tree(tree):
    tree.root.rmdir()
    tree.root.symlink_to("tree")
    cause = "cannot read the folder: Too many levels of symbolic links"
    assert_refused(tree.generate(), f"{tree.root}: error: {cause}")


def test_a_message_spells_out_control_characters(tree):
    tree.add("a\n.cpp", "\x1b[2J")
    assert tree.scan().err == "a\\n.cpp:2: warning: unknown directive '\\x1b[2J' ignored\n"


def test_two_dashes_can_be_an_argument_of_every_test(tree):
    tree.add("a.cpp", "TEST: %t")
    assert tree.generate("--test-args=--").status == 0
    assert "[--]" in next(tree.root.parent.rglob("tests.cmake")).read_text()


def test_a_tree_that_builds_nothing_gets_a_warning(tree):
    tree.write("a.cpp", "int main() {}\n")
    scan = tree.generate()
    assert scan.status == 0
    assert "warning: no HIT directive here builds anything" in scan.err
