"""Lists of hosts, as launchers and people write them."""

import random

import pytest

from hipperf.errors import UserError
from hipperf.fleet.hosts import MAX_HOSTS, fold, read_hosts


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "hosts"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_hosts(path)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "node0\nnode4",
        "\ufeff# rack 1\r\n\r\n  node0\t\r\nnode4 # new\r\n",
        "node0\rnode4\r",
        "node0:8,node4:8",
        "node0:8, node4:8,",
        "node0:8;node4:8",
        "node0:8 node4:8",
        "node0 node4",
        "node0 8 node4 8",
        "node[0,4]",
        "me@node[0,4]:8",
        "node0*8,node4*8",
        "node0 slots=8 max_slots=16\nnode4 slots=8",
        "node0 slots=8,node4 slots=8",
        "node0:4 binding=user:0,1,2,3\nnode4:4:binding=user:0,1,2,3",
        "node0:2:ifhn=10.0.0.1\nnode4:2",
        "node0\nnode0\nnode4\nnode4\nnode0",
        "node0/0*8+node4/0*8",
        "node0/0-3,8+node4/0-7",
        "node0:ppn=8+node4:ppn=8",
        "rank 0=node0 slot=0:1\nrank 1=node4 slot=1:0,1",
    ],
)
def test_every_form_names_both_hosts(read, capsys, text):
    assert read(text) == ["node0", "node4"]
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(
    ("text", "hosts"),
    [
        ("10.0.0.1 10.0.0.2:8", "10.0.0.1 10.0.0.2"),
        ("node[08-10],gpu[9-10]", "node08 node09 node10 gpu9 gpu10"),
        ("r[1-2]n[1,3].example", "r1n1.example r1n3.example r2n1.example r2n3.example"),
        ("x1-2n[099-100]", "x1-2n099 x1-2n100"),
        ("10.0.0.1 8\n17\nnode01\nnode1\nN_é-a", "10.0.0.1 17 node01 node1 N_é-a"),
    ],
)
def test_names_keep_their_digits(read, text, hosts):
    assert read(text) == hosts.split()


def test_a_range_may_outgrow_its_padding(read):
    assert read("cn[01-128]") == [f"cn{number:02}" for number in range(1, 129)]


def test_a_word_that_may_be_a_host_or_a_property_gets_a_warning(read, capsys):
    assert read("node0 np=8\nnode1 np=8 bigmem\nnode2 bigmem") == ["node0", "node1", "node2"]
    [line] = capsys.readouterr().err.splitlines()
    assert "hosts:2: 'bigmem' is not taken for a host" in line


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("# none\n,\n", "names no host"),
        ("a\nnode[1-", ":2: 'node[1-' is not a host name"),
        ("node[4-1]", "is not a range of hosts"),
        ("node[]", "is not a range of hosts"),
        ("node[1,,3]", "is not a range of hosts"),
        ("node[1-2-3]", "is not a range of hosts"),
        ("node[1-4]!node2", "is not a host name"),
        ("@compute", "is not a host name"),
        ("node0".encode("utf-16"), "not UTF-8"),
        ("n" * 256, "longer than 255 characters"),
        (f"node[0-{MAX_HOSTS}]", "more than 200,000 hosts"),
        ("node[1-999999999]", "more than 200,000 hosts"),
        ("a[1-999]b[1-999]c[1-999]", "more than 200,000 hosts"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_list_is_refused_with_its_cause(read, content, cause):
    with pytest.raises(UserError) as caught:
        read(content)
    assert cause in str(caught.value)


def test_any_set_of_hosts_reads_back_in_any_form(read):
    generator = random.Random(1)
    for _ in range(100):
        forms = generator.sample(["n{}", "gpu{:03}", "r1-n{:02}.example", "x{}c0"], 2)
        hosts = {form.format(generator.randrange(120)) for form in forms for _ in range(30)}
        assert set(read(fold(hosts))) == hosts
        slots = generator.choice(["", ":8", "*2", "/0-3,7", ":ppn=8"])
        separator = generator.choice([",", ", ", "+", "\n", "\r\n", " slots=4\n", " # x,y\n"])
        assert read(separator.join(host + slots for host in sorted(hosts))) == sorted(hosts)


def test_random_text_gives_hosts_or_a_clear_error(read):
    generator = random.Random(2)
    pieces = [*"n[]-,+:*/@=# \n.;é٣\0", "0", "7", "12", "[1-3]", "[01-100]", "9" * 120]
    outcomes = set()
    for _ in range(1000):
        try:
            hosts = read("n" + "".join(generator.choices(pieces, k=generator.randrange(7))))
            assert not set("".join(hosts)) & set("[],+:*/@=# \n;\0")
            outcomes.add("read")
        except UserError:
            outcomes.add("refused")
    assert outcomes == {"read", "refused"}
