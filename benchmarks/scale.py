"""Bytes between an audit and its Dask cluster: scale.py [ORDER] [ROWS].

Audits the table of storage.py on two local worker processes, split into few and into many
partitions, through a relay that counts all that the auditing process sends and receives. The
difference gives the bytes per partition; the rest is fixed. Exits 1 if a finding differs from the
local audit's.
"""

import asyncio
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path
from threading import Thread

from distributed import LocalCluster
from storage import write

import auditor
from auditor.data.formats import columnar
from auditor.engine.cluster import TRUSTED

FEW, MANY = 10, 110
BILLION_ROWS = 1_000  # partitions, at Arrow's default of about a million rows in a row group


def relay(port, counts):
    """Start a relay to a local port, and return its own."""

    async def pump(source, sink, direction):
        while data := await source.read(1 << 16):
            counts[direction] += len(data)
            sink.write(data)
        sink.close()

    async def serve(reader, writer):
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
        both = pump(reader, far_writer, "sent"), pump(far_reader, writer, "received")
        await asyncio.gather(*both, return_exceptions=True)

    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(asyncio.start_server(serve, "127.0.0.1", 0))
    Thread(target=loop.run_forever, daemon=True).start()
    return server.sockets[0].getsockname()[1]


def main(order="file", rows=1_100_000):
    rows, counts, totals, same = int(rows), Counter(), {}, True
    loopback = dict.fromkeys(["dashboard_address", "worker_dashboard_address"], "127.0.0.1:0")
    with (
        tempfile.TemporaryDirectory() as folder,
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", **loopback) as cluster,
    ):
        address = os.environ[TRUSTED] = f"tcp://127.0.0.1:{relay(cluster.scheduler.port, counts)}"
        # Short row groups stay apart, so that a modest file has many partitions.
        columnar.batch_rows = lambda width: rows // MANY // 4
        for parts in (FEW, MANY):
            config = write(Path(folder, f"{parts}.parquet"), rows, order, rows // parts)
            counts.clear()
            remote = auditor.run(config | {"engine": {"scheduler": address}})
            totals[parts] = counts.copy()
            pairs = zip(remote.findings, auditor.run(config).findings, strict=True)
            same &= all(ours.message == local.message for ours, local in pairs)
    print("| | Per partition | Fixed | A billion rows |\n|---|--:|--:|--:|")
    for direction in ("sent", "received"):
        each = (totals[MANY][direction] - totals[FEW][direction]) / (MANY - FEW)
        fixed = totals[FEW][direction] - FEW * each
        whole = (fixed + BILLION_ROWS * each) / 1e6
        print(f"| {direction} | {each / 1e3:.1f} kB | {fixed / 1e6:.1f} MB | {whole:.0f} MB |")
    return int(not same)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
