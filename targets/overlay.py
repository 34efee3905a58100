"""Wrong pixels of `visible_mask` beside those of the uncorrected model, on photographs with measured depth.

The constants for a model with textures were chosen on teddy, and those for one without on all three.
"""

from synthetic.misregistered import PHOTOGRAPHS, misregistered, photograph
from targets.tally import CORPUS, Tally
from wakeline.overlay import visible_mask

SEEDS = range(100, 105)
HARDER = {
    "12 px out": {"error_px": 12.0},
    "a tight warp": {"unevenness_px": 20.0},
    "blurred by 3 px": {"blur_px": 3.0},
    "no textures": {"flat": True},
}


def main() -> None:
    board = Tally()
    for name in PHOTOGRAPHS:
        frame, measured = photograph(CORPUS, name)
        for label, options in {"6 px out": {}, **HARDER}.items():
            shares = [misregistered(frame, measured, seed, **options).share_left_wrong(visible_mask) for seed in SEEDS]
            what = f"{name}, {label}: share of the wrong pixels left, worst of {len(SEEDS)} models"
            if options:
                board.note(what, max(shares))
            else:
                board.at_most(what, max(shares), 0.25)
    board.finish()


if __name__ == "__main__":
    main()
