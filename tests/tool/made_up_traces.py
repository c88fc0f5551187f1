"""A made-up host and GPU that write a trace, so that a program's true time is known."""

import json
import sqlite3
from collections import defaultdict
from contextlib import closing

LATENCY, CALL = 5, 4


class Program:
    """Times are microseconds. With `api="hip"`, the events are as ROCm writes them."""

    def __init__(self, api="cuda"):
        self.api, self.now, self.thread, self.events = api, 1000.0, 1, []
        self.free = defaultdict(float)  # when each stream has done its work

    def event(self, cat, name, start, end, tid=None, **args):
        event = {"ph": "X", "cat": cat, "name": name, "pid": 0, "ts": start, "dur": end - start}
        self.events.append(event | {"tid": self.thread if tid is None else tid, "args": args})

    def call(self, name, end, correlation=None, **args):
        args["correlation"] = len(self.events) if correlation is None else correlation
        self.event("cuda_runtime", self.api + name, self.now, end, **args)
        self.now = end

    def work(self, cat, name, time, stream, **args):
        start = max(self.now + LATENCY, self.free[stream] + 1)
        self.free[stream], correlation = start + time, len(self.events)
        self.event(cat, name, start, start + time, stream, correlation=correlation, **args)
        return correlation

    def launch(self, time, name="kernel", stream=7, host=20):
        self.now += host
        self.call("LaunchKernel", self.now + CALL, self.work("kernel", name, time, stream))

    def copy(self, size, time, name="DtoH (Device -> Pinned)", stream=7):
        """A copy that blocks, as PyTorch makes it on CUDA."""
        self.now += 10
        correlation = self.work("gpu_memcpy", f"Memcpy {name}", time, stream, bytes=size)
        is_staged = "Pageable" in name
        self.call("MemcpyAsync", self.free[stream] if is_staged else self.now + CALL, correlation)
        self.call("StreamSynchronize", max(self.now, self.free[stream]) + 2)

    def hip_copy(self, time, name, **args):
        self.now += 10
        correlation = self.work("gpu_memcpy", f"Memcpy {name}", time, 7)
        self.call("MemcpyWithStream", self.free[7] + 2, correlation, **args)

    def synchronize(self):
        self.call("DeviceSynchronize", max(self.now, *self.free.values()) + 2)

    def steps(self, step, count=5, marked=True):
        for number in range(count):
            start = self.now
            step(self)
            self.now += 1
            if marked:
                self.event("user_annotation", f"ProfilerStep#{number}", start, self.now, 1)
        self.synchronize()
        return self

    def save(self, path):
        path.write_text(json.dumps({"traceEvents": self.events[::-1]}))
        return path

    def export(self, path):
        """Writes Nsight Systems' tables, with a second process that has the same ids."""
        kind, own = "CUPTI_ACTIVITY_KIND_", "start, end, correlationId"
        work = f"{own}, globalPid, deviceId, streamId"
        with closing(sqlite3.connect(path)) as database, database:
            database.executescript(f"""
                CREATE TABLE StringIds(id INTEGER PRIMARY KEY, value);
                CREATE TABLE {kind}RUNTIME({own}, globalTid, nameId);
                CREATE TABLE {kind}KERNEL({work}, shortName);
                CREATE TABLE {kind}MEMCPY({work}, bytes, copyKind, srcKind, dstKind);
                CREATE TABLE NVTX_EVENTS(start, end, globalTid, text, textId);""")

            def insert(table, *row):
                database.execute(f"INSERT INTO {table} VALUES ({','.join('?' * len(row))})", row)

            for number, event in enumerate(self.events):
                name, args, process = event["name"], event["args"], 5 << 24
                times = round(1e3 * event["ts"]), round(1e3 * (event["ts"] + event["dur"]))
                head = *times, args.get("correlation")
                insert("StringIds", number, name + "_v3020" * name.startswith("cuda"))
                if event["cat"] == "cuda_runtime":
                    insert(f"{kind}RUNTIME", *head, process + event["tid"], number)
                elif event["cat"] == "kernel":
                    insert(f"{kind}KERNEL", *head, process, 0, event["tid"], number)
                    insert(f"{kind}KERNEL", 0, 1, head[2], 6 << 24, 1, 7, number)
                elif event["cat"] == "gpu_memcpy":
                    memory = int("Pinned" in name)
                    kinds = (1, memory, 2) if "HtoD" in name else (2, 2, memory)
                    insert(f"{kind}MEMCPY", *head, process, 0, event["tid"], args["bytes"], *kinds)
                else:
                    insert("NVTX_EVENTS", *times, process + event["tid"], None, number)
        return path
