"""The host platform's rewriting of kernel launches."""

import random

import pytest

from platforms.host.chevrons import main


@pytest.fixture
def rewrite(tmp_path):
    def run(text):
        source, output = tmp_path / 'a "b".cpp', tmp_path / "out" / "a.cpp"
        source.write_bytes(text.encode(errors="surrogateescape"))
        main(source, output)
        origin, rest = output.read_text(errors="surrogateescape").split("\n", 1)
        assert origin == f'#line 1 "{tmp_path}/a \\"b\\".cpp"'
        return rest

    return run


@pytest.mark.parametrize("before", ["", "if (a < b) ", "if(x)", "else ", "n = 1'000; c = '\"'; "])
@pytest.mark.parametrize(
    "kernel",
    [
        "fill",
        "fill\n  ",
        "fill \\\n  ",
        "::ns::fill",
        "fill<int, 4>",
        "fill <A<B<int>>, (4 > 2)> ",
        "Kernels<T>::fill",
        "(*pointer)",
        "table[i + 1]",
        "row.entry->kernel",
        "HIP_KERNEL_NAME(fill<int, 4>)",
        "name##Kernel",
        "name ## Kernel",
        "ns::\n  fill",
        "row\n  .kernel",
    ],
)
def test_the_whole_kernel_expression_is_wrapped(rewrite, before, kernel):
    rewritten = rewrite(f"{before}{kernel}<<<1, 2>>>(x);")
    assert rewritten == f"{before}HIPHOST_CHEVRONS({kernel})(1, 2)(x);"


@pytest.mark.parametrize("shape", ["dim3(1, 2),\n n >> 1, 0, s", "1, size<T>", "1, /* ; >>>( */ 2"])
def test_the_shape_is_kept_as_typed(rewrite, shape):
    assert rewrite(f"k<<<{shape}>>> ();\n" * 2) == f"HIPHOST_CHEVRONS(k)({shape}) ();\n" * 2


@pytest.mark.parametrize(
    "text",
    [
        "// Ren\udce9: k<<<1, 1>>>()\n",
        "// goes on \\\n k<<<1, 1>>>()\n",
        "/*\n k<<<1, 1>>>() */",
        r'puts("\" k<<<1, 1>>>()");',
        'auto code = R"x(\n)" k<<<1, 1>>>();\n)x";',
        "operator<<<A<B<int>>>(out, a);",
    ],
)
def test_what_is_not_a_launch_is_left_alone(rewrite, text):
    assert rewrite(text) == text


def test_a_windows_file_gives_the_same_code(rewrite):
    assert rewrite("\ufeffk<<<1, 1>>>();\r\n") == "HIPHOST_CHEVRONS(k)(1, 1)();\n"


@pytest.mark.parametrize("before", ["f('\\x41','\"'); ", 'puts(COLOUR"("); '])
def test_a_literal_hides_no_launch(rewrite, before):
    after = '(); puts(")");'
    assert rewrite(f"{before}k<<<1>>>{after}") == f"{before}HIPHOST_CHEVRONS(k)(1){after}"


def test_any_text_keeps_all_but_its_chevrons(rewrite):
    def kept(text):
        return [c for c in text.replace("HIPHOST_CHEVRONS", "") if c not in "<>()"]

    pieces = [*"()[]<>.\"'\\\n k;", "<<<", ">>>", "::", "->", "/*", "*/", "//", 'R"(', "<<<1>>>("]
    generator = random.Random(1)
    launches = 0
    for _ in range(500):
        text = "".join(generator.choices(pieces, k=12))
        rewritten = rewrite(text)
        assert kept(rewritten) == kept(text)
        launches += rewritten.count("HIPHOST_CHEVRONS")
    assert launches > 50
