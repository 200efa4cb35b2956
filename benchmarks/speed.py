"""Print the table in docs/performance.md. Run: python benchmarks/speed.py [NAME ...]"""

import sys
import tempfile

from diagnosis import diagnosis
from in_memory import classes, comparison, core, intervals, report, rules, stored_runs, variants
from serving import growth, serving
from whole_process import commands, lake, parsing, training, use_scratch

BENCHMARKS = [core, variants, classes, intervals, comparison, rules, report, stored_runs]
BENCHMARKS += [serving, growth, commands, parsing, training, diagnosis, lake]

if __name__ == "__main__":
    print("| Work | Target | Measured (holdgate, the other) | Met |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        use_scratch(scratch)
        for benchmark in BENCHMARKS:
            if benchmark.__name__ in sys.argv[1:] or len(sys.argv) == 1:
                benchmark()
