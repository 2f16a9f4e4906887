"""A spectrum from a file: fits the main line in the pulse heights, and draws it with mplhep.

python3 spectrum.py wave0.dat spectrum.png
"""

import sys

import matplotlib.pyplot as plt
import mplhep

import beambench

recording = beambench.read(sys.argv[1])
print(f"{len(recording)} events of {recording[0].shape[1]} samples")

# A run keeps what the bench finds in the waveforms, such as the table of peaks.
with beambench.Bench() as bench:
    run = bench.process(recording)
print(run.table("peaks").to_pandas().describe())

heights = run.histogram("height", fit="gauss")
if heights.fit is None or not heights.fit["converged"]:
    sys.exit("the spectrum has no line")
print(f"the line is at {heights.fit['mean']:.1f} +- {heights.fit['mean_err']:.1f}")

mplhep.histplot(heights, label="data")
plt.plot(*heights.fitted_curve(), label="fit")
plt.ylabel("peaks")
plt.legend()
plt.savefig(sys.argv[2])
