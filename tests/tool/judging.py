"""Gives made-up result files their findings, as the programs do."""

import json
import subprocess

from programs import BUILD


def judge(*words, text=None, env=None):
    command = [BUILD / "hipPerfDoctor", *map(str, words)]
    return subprocess.run(command, input=text, env=env, capture_output=True, text=True, timeout=60)


def judged(document, *words):
    done = judge("--judge", "-", "--json", "-", *words, text=json.dumps(document))
    assert done.returncode in (0, 1, 77), done.stderr
    return json.loads(done.stdout)
