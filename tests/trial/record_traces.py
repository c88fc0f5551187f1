"""Records PyTorch workloads on an NVIDIA GPU, to try the gains that `hipperf explain` predicts.

    python tests/trial/record_traces.py FOLDER [--set tuning|held-out]

Each workload is traced as it is, with and without Python's stacks, and again with its remedy.
truth.json gets the median step of both forms, which take turns without the profiler.
"""

import argparse
import gzip
import json
import time
import traceback
from pathlib import Path
from statistics import median

import torch
from torch import nn
from torch.profiler import profile, schedule

WORKLOADS = {}


def workload(group, remedy):
    """A workload is a function of `fixed`, which says whether to apply the remedy."""

    def add(make):
        WORKLOADS[make.__name__.replace("_", "-")] = group, remedy, make
        return make

    return add


def on_gpu(*shape, dtype=torch.float32):
    return torch.randn(*shape, device="cuda", dtype=dtype)


def mlp(width, layers):
    parts = [part for _ in range(layers) for part in (nn.Linear(width, width), nn.GELU())]
    return nn.Sequential(*parts).cuda()


def convnet(width, layers):
    parts = [nn.Conv2d(3, width, 3, stride=2, padding=1)]
    for _ in range(layers):
        parts += [nn.Conv2d(width, width, 3, padding=1), nn.BatchNorm2d(width), nn.ReLU()]
    return nn.Sequential(*parts).cuda().eval()


def encoder(width, layers):
    layer = nn.TransformerEncoderLayer(width, 8, 4 * width, dropout=0, batch_first=True)
    return nn.TransformerEncoder(layer, layers, enable_nested_tensor=False).cuda()


def as_graph(step, fixed):
    if not fixed:
        return step
    side, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        for _ in range(3):
            step()
    torch.cuda.synchronize()
    with torch.cuda.graph(graph):
        step()
    return lambda keep=step: graph.replay()


@workload("tuning", "pin")
def image_batch(fixed):
    batch, net = torch.randn(64, 3, 224, 224, pin_memory=fixed), convnet(32, 3)
    return lambda: net(batch.cuda())


@workload("tuning", "pin")
def logits_download(fixed):
    x, weights = on_gpu(1024, 2048), on_gpu(2048, 8192)
    out = torch.zeros(1024, 8192, pin_memory=fixed)
    return lambda: out.copy_(x @ weights)


@workload("tuning", "batch")
def small_parameters(fixed):
    whole, target, net = torch.randn(200, 256), on_gpu(200, 256), mlp(256, 8)
    pairs = [(target, whole)] if fixed else list(zip(target, whole, strict=True))

    def step():
        for to, source in pairs:
            to.copy_(source)
        net(target)

    return step


@workload("tuning", "batch")
def row_downloads(fixed):
    x, net = on_gpu(4096, 2048), mlp(2048, 3)

    def step():
        y = net(x)
        return y[:80].cpu() if fixed else [y[row].cpu() for row in range(80)]

    return step


@workload("tuning", "sync")
def running_loss(fixed):
    x, net = on_gpu(512, 1024), mlp(1024, 2)

    def step():
        losses = []
        for _ in range(30):
            loss = net(x).square().mean()
            losses.append(loss if fixed else loss.item())
        return torch.stack(losses).tolist() if fixed else losses

    return step


@workload("tuning", "sync")
def gradient_norms(fixed):
    gradients = [on_gpu(512, 512) for _ in range(100)]

    def step():
        if fixed:
            return torch.stack([one.norm() for one in gradients]).tolist()
        return [one.norm().item() for one in gradients]

    return step


@workload("tuning", "allocation")
def emptied_cache(fixed):
    x, net = on_gpu(16384, 1024), mlp(1024, 4)

    def step():
        net(x)
        if not fixed:
            torch.cuda.empty_cache()

    return step


@workload("tuning", "allocation")
def registered_each_step(fixed):
    source, target, runtime = torch.randn(8 << 20), on_gpu(8 << 20), torch.cuda.cudart()
    kept = source.pin_memory()

    def step():
        if not fixed:
            runtime.cudaHostRegister(source.data_ptr(), source.nbytes, 0)
        target.copy_(kept if fixed else source).cumsum(0)
        if not fixed:
            runtime.cudaHostUnregister(source.data_ptr())

    return step


@workload("tuning", "graph")
def recurrent_cell(fixed):
    cell, inputs = nn.LSTMCell(256, 256).cuda(), on_gpu(40, 16, 256)

    def step():
        state = None
        for x in inputs:
            state = cell(x, state)

    return as_graph(step, fixed)


@workload("tuning", "graph")
def medium_layers(fixed):
    x, net = on_gpu(128, 768), mlp(768, 40)
    return as_graph(lambda: net(x), fixed)


@workload("tuning", None)
def large_layers(fixed):
    x, net = on_gpu(4096, 4096), mlp(4096, 4)
    return as_graph(lambda: net(x), fixed)


@workload("held-out", "pin")
def cached_embeddings(fixed):
    parts, net = [torch.randn(16, 512, 512, pin_memory=fixed) for _ in range(3)], encoder(512, 2)
    return lambda: net(sum(part.cuda() for part in parts))


@workload("held-out", "pin")
def video_frames(fixed):
    frames, out = (torch.ones(4, 1080, 1920, 3, dtype=torch.uint8, pin_memory=fixed) for _ in "ab")
    return lambda: out.copy_((frames.cuda().float() / 255).pow(0.45).mul(255).byte())


@workload("held-out", "batch")
def thumbnails(fixed):
    images, batch, net = torch.randn(256, 3, 32, 32), on_gpu(256, 3, 32, 32), convnet(128, 8)

    def step():
        if fixed:
            batch.copy_(images)
        for place in range(0 if fixed else len(images)):
            batch[place].copy_(images[place])
        net(batch)

    return step


@workload("held-out", "batch")
def feature_columns(fixed):
    table, net = torch.randn(64, 2048), mlp(64, 12)
    columns = list(table)
    return lambda: net((table.cuda() if fixed else torch.stack([c.cuda() for c in columns])).T)


@workload("held-out", "sync")
def conjugate_gradient(fixed):
    matrix, b = on_gpu(6144, 6144), on_gpu(6144)

    def step():
        x, r, p = torch.zeros_like(b), b.clone(), b.clone()
        size = r @ r
        for _ in range(25):
            product = matrix @ p
            alpha = size / (p @ product)
            x, r = x + alpha * p, r - alpha * product
            size, before = r @ r, size
            if not fixed and size < 0:
                break
            p = r + size / before * p

    return step


@workload("held-out", "sync")
def greedy_decoding(fixed):
    embedding, net, head = nn.Embedding(32000, 2048).cuda(), mlp(2048, 3), on_gpu(2048, 32000)
    first = torch.zeros(1, dtype=torch.long, device="cuda")

    def step():
        token, tokens = first, []
        for _ in range(24):
            token = (net(embedding(token)) @ head).argmax(-1)
            tokens.append(token if fixed else token.item())
        return torch.cat(tokens).tolist() if fixed else tokens

    return step


@workload("held-out", "allocation")
def freed_between_stages(fixed):
    x, stages = on_gpu(32, 3, 192, 192), [convnet(64, 2) for _ in range(3)]

    def step():
        for stage in stages:
            stage(x)
            if not fixed:
                torch.cuda.empty_cache()

    return step


@workload("held-out", "allocation")
def freed_after_training(fixed):
    x, net = on_gpu(16, 256, 512), encoder(512, 3)

    def step():
        with torch.enable_grad():
            net(x).square().mean().backward()
        net.zero_grad()
        if not fixed:
            torch.cuda.empty_cache()

    return step


@workload("held-out", "graph")
def single_image(fixed):
    x, net = on_gpu(1, 3, 224, 224), convnet(64, 24)
    return as_graph(lambda: net(x), fixed)


@workload("held-out", "graph")
def small_training(fixed):
    x, net = on_gpu(8, 128, 256), encoder(256, 4)
    optimizer = torch.optim.SGD(net.parameters(), lr=1e-4)

    def step():
        optimizer.zero_grad(set_to_none=False)
        with torch.enable_grad():
            net(x).square().mean().backward()
        optimizer.step()

    return as_graph(step, fixed)


@workload("held-out", None)
def large_images(fixed):
    x, net = on_gpu(64, 3, 256, 256), convnet(128, 5)
    return as_graph(lambda: net(x), fixed)


@workload("held-out", None)
def long_sequences(fixed):
    x, net = on_gpu(4, 2048, 1024), encoder(1024, 2)
    return as_graph(lambda: net(x), fixed)


def microseconds_of(step):
    start = time.perf_counter()
    step()
    torch.cuda.synchronize()
    return 1e6 * (time.perf_counter() - start)


def true_steps(make):
    steps, times = [make(False), make(True)], [[], []]
    for _ in range(4):
        for step, own in zip(steps, times, strict=True):
            own += [microseconds_of(step) for _ in range(14)][4:]
    return {"step_us": median(times[0]), "step_us_after": median(times[1])}


def trace(step, path, with_stack):
    with profile(schedule=schedule(wait=2, warmup=2, active=5), with_stack=with_stack) as profiler:
        for _ in range(9):
            microseconds_of(step)
            profiler.step()
    profiler.export_chrome_trace(str(path))
    path.with_suffix(".json.gz").write_bytes(gzip.compress(path.read_bytes(), 6))
    path.unlink()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--set", default="held-out")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    torch.set_grad_enabled(False)
    chosen = {name: own[1:] for name, own in WORKLOADS.items() if own[0] == options.set}
    truth = {}
    # The profiler slows a process for good, so all the true times come first.
    for is_tracing in (False, True):
        for name, (remedy, make) in chosen.items():
            try:
                if not is_tracing:
                    truth[name] = {"remedy": remedy} | true_steps(make)
                    continue
                for suffix, fixed in (("", False), ("-stack", False), ("-after", True)):
                    trace(make(fixed), options.folder / f"{name}{suffix}.json", suffix == "-stack")
            except Exception:
                traceback.print_exc()
            finally:
                torch.cuda.empty_cache()
    (options.folder / "truth.json").write_text(json.dumps(truth, indent=1))


if __name__ == "__main__":
    main()
