"""Learn and judge each case, and write docs/scoreboard.md and the README's headline table.

    python -m scoreboard [CASE...]            the test parts, to report
    python -m scoreboard --tuning [CASE...]   the tuning parts, which are only printed

Controllers, evaluations and reports stay in build/scoreboard, so one case can be run again alone.
"""

import argparse

from scoreboard.cases import CASES
from scoreboard.page import summary_table, write_pages
from scoreboard.running import run_case
from scoreboard.summary import rows_of

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
parser.add_argument("--tuning", action="store_true")
arguments = parser.parse_args()
if unknown := set(arguments.cases) - set(CASES):
    parser.error(f"there is no case {min(unknown)!r}")

part = "tuning" if arguments.tuning else "test"
for name in arguments.cases or CASES:
    run_case(name, part)
    if (name, part) == ("escorts", "test"):
        run_case(name, "tuning")  # for the row of all 47
print(summary_table([row for name in arguments.cases or CASES for row in rows_of(name, part)]))
if part == "test":
    write_pages([row for name in CASES for row in rows_of(name, part)])
