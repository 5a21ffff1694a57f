"""The delay of `watch` on a 1080p stream from a real RTSP server on loopback, which is killed once on the way."""

import argparse
import json
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import av
import numpy as np
from video import tour

from linepatrol import Inspector, watch_into
from linepatrol.cli.allocator import keep_freed_memory
from linepatrol.render.clips import FPS, looped, write_clip

BITS, CELL_PX = 10, 16


def numbered(frames):
    """Each frame carries its number in a corner."""
    for number, rgb in enumerate(frames):
        rgb[:CELL_PX, : BITS * CELL_PX] = np.repeat(255 * (number >> np.arange(BITS) & 1), CELL_PX)[:, None]
        yield rgb


class Timed(Inspector):
    """Notes the time from a frame's leaving the publisher to its result."""

    def inspect_frame(self, frame, path=None, parts=None):
        result = super().inspect_frame(frame, path, parts)
        if path:  # The others are second looks at frames that have had their result.
            bits = frame.overview(max(frame.size_wh))[CELL_PX // 2, CELL_PX // 2 : BITS * CELL_PX : CELL_PX, 1] > 127
            self.delays.append((time.monotonic(), time.monotonic() - self.sent[int(bits @ 2 ** np.arange(BITS))]))
        return result


def publish(clip, frames, url, sent, stop):
    while not stop.wait(0.2):
        with suppress(av.FFmpegError), av.open(url, "w", "rtsp", {"rtsp_transport": "tcp"}) as server:
            began = time.monotonic()
            for number, packet in enumerate(looped(clip, server)):
                if stop.wait(max(began + number / FPS - time.monotonic(), 0)):
                    return
                sent[number % frames] = time.monotonic()
                server.mux(packet)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="It needs mediamtx on PATH.")
    parser.add_argument("photos", type=Path, help="a folder of 4000×2250 photos")
    parser.add_argument("--minutes", type=float, default=10)
    args = parser.parse_args()
    keep_freed_memory()
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    with tempfile.TemporaryDirectory() as work:
        frames = numbered(tour(sorted(args.photos.iterdir())))
        clip = write_clip(Path(work, "tour.mp4"), frames, options={"tune": "zerolatency", "b": "8M", "crf": "-1"})
        settings = dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False) | {"rtspTransports": ["tcp"]}
        settings |= {"logLevel": "error", "rtspAddress": address, "paths": {"cam": {}}}
        (config := Path(work, "server.yml")).write_text(json.dumps(settings))
        inspector, stop, events, servers = Timed(), threading.Event(), [], [subprocess.Popen(["mediamtx", config])]
        inspector.sent, inspector.delays, url = {}, [], f"rtsp://{address}/cam"

        def restart():
            servers[-1].kill()
            time.sleep(3)
            servers.append(subprocess.Popen(["mediamtx", config]))
            events.append({"event": "server is back", "s": time.monotonic()})

        with av.open(clip) as made:
            count = made.streams.video[0].frames
        threading.Thread(target=publish, args=(clip, count, url, inspector.sent, stop), daemon=True).start()
        for share, job in ((0.95, restart), (1, stop.set)):
            threading.Timer(share * 60 * args.minutes, job).start()
        try:
            watch_into(
                Path(work, "out"),
                url,
                inspector=inspector,
                on_event=lambda event: events.append(event | {"s": time.monotonic()}),
                stop=stop,
            )
        finally:
            servers[-1].kill()
    times, delays = np.array(inspector.delays).T * [[1], [1000]]
    back = next(event["s"] for event in events if event["event"] == "server is back")
    print("{inspected:,} frames inspected, {dropped:,} dropped".format(**events[-1]))
    print("Delay, ms: median {:.0f}, 95% within {:.0f}, worst {:.0f}".format(*np.percentile(delays, [50, 95, 100])))
    print("Median in each tenth:", *(f"{np.median(part):.0f}" for part in np.array_split(delays, 10)))
    if times[-1] < back:
        sys.exit("It did not recover from the server's restart")
    print(f"First result after the server's restart: {times[times > back][0] - back:.1f} s")


if __name__ == "__main__":
    main()
