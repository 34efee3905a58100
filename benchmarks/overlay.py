"""Overlay

All frames are 1280×720. The whole command draws into the simulated street with a panning camera, on both cores, and is
timed by the clock. `visible_mask` runs on one core, on a textured model that is 6 pixels out. Its peer warps the model
by OpenCV's DIS optical flow (medium preset). Wrong pixels are given as a share of the uncorrected model's.
"""

import os
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import cv2
import numpy as np

from synthetic import street
from synthetic.misregistered import misregistered
from targets.tally import Tally
from wakeline.overlay import visible_mask

# A child's peak memory starts at its parent's, so the child reports its own.
COMMAND = """
import atexit, pathlib, re
from wakeline.cli.main import main
atexit.register(lambda: print(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1]))
main()
"""


def run_command(frames: int) -> tuple[float, float, float]:
    """Return the command's seconds by the clock and of processor time, and its peak memory in MB."""
    with tempfile.TemporaryDirectory() as folder:
        arguments = street.write_example(Path(folder), frames)
        started_s, used_s = time.perf_counter(), sum(os.times()[2:4])
        output = subprocess.run([sys.executable, "-c", COMMAND, *arguments], check=True, capture_output=True).stdout
        return time.perf_counter() - started_s, sum(os.times()[2:4]) - used_s, int(output.split()[-1]) / 1000


def flow_mask(frame, model_colour, model_regions, region_depths, object_depth):
    grey = [cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) for image in (frame, model_colour)]
    flow = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM).calc(*grey, None)
    source = flow + np.moveaxis(np.indices(model_regions.shape, dtype=np.float32)[::-1], 0, 2)
    clear = (region_depths > object_depth).astype(np.uint8)[model_regions]
    return cv2.remap(clear, source, None, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE) > 0


def main() -> None:
    board = Tally()
    run_command(3)  # compiles
    short_mb, (clock_s, processor_s, long_mb) = run_command(60)[2], run_command(600)
    board.at_least("frames a second, whole command, 600 frames, panning camera", 600 / clock_s, 30)
    board.note("its processor time for a frame (ms)", processor_s / 600 * 1000)
    board.note("its peak memory at 60 frames (MB)", short_mb)
    board.at_most("its peak memory at 600 frames, over that at 60", long_mb / short_mb, 1.1)

    cv2.setNumThreads(1)
    frame, blocks_m = street.photograph(1280, 720)
    case = misregistered(frame, np.minimum(blocks_m, 200 - np.arange(720)[:, None] / 8), seed=0)
    given = (case.frame, case.model_colour, case.model_regions, case.region_depths, case.object_depths[0])
    ours_s, peer_s = (
        min(timeit.repeat(lambda mask=mask: mask(*given), timer=time.process_time, number=1, repeat=10))
        for mask in (visible_mask, flow_mask)
    )
    board.at_least("`visible_mask`, frames a second on one core", 1 / ours_s, 30)
    board.note("its speed over that of a mask from OpenCV's DIS flow", peer_s / ours_s)
    board.note("share of wrong pixels left, ours", case.share_left_wrong(visible_mask))
    board.note("share of wrong pixels left, DIS flow", case.share_left_wrong(flow_mask))
    board.finish()


if __name__ == "__main__":
    main()
