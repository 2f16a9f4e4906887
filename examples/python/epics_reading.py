"""A slow-control reading: a beam line's values, read from EPICS with caproto and stored with a run.

python3 epics_reading.py BEAMLINE:MAGNET:CURRENT
"""

import sys

from caproto.sync import client

import beambench


class BeamLine:
    """The bench calls read() about once a second. If it throws or hangs, there is an alarm, and the run goes on."""

    def __init__(self, **variables: str) -> None:
        self.variables = variables

    def read(self) -> dict[str, float]:
        return {
            name: float(client.read(variable, timeout=0.5, repeater=False).data[0])
            for name, variable in self.variables.items()
        }


with beambench.Bench({"crate.samples": 16000}, devices={"beamline": BeamLine(magnet=sys.argv[1])}) as bench:
    run = bench.run(seconds=1)
    print("alarms:", run.report["alarms"])
    readings = bench.records.readings()
    print("device_beamline_magnet:", readings["value"][readings["name"] == "device_beamline_magnet"][-1:])
