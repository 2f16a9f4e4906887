"""Takes the satellite through two runs, and the start of a third, with Constellation's own controller.

It writes what it has heard to heard.json. It must run in a network that has only the loopback interface.
"""

import json
import socket
import subprocess
import sys
import threading
import time

from constellation.core.controller import ScriptableController
from constellation.core.listener import StandaloneListener
from constellation.core.protocol.cscp1 import SatelliteState

import beambench

assert [name for _, name in socket.if_nameindex()] == ["lo"]
heard = {"metrics": {}, "logs": [], "volts": []}


class Listener(StandaloneListener):
    def receive_log(self, record):
        heard["logs"].append(record.getMessage())

    def receive_metric(self, sender, metric, timestamp, value):
        heard["metrics"].setdefault(metric.name, []).append(value)


def note_bias():
    with beambench.Bench() as bench:
        heard["volts"].append(round(bench.readings()["bias_volts"]))


def await_state(state):
    end = time.monotonic() + 60
    while list(controller.states.values()) != [state]:
        assert time.monotonic() < end, controller.constellation.get_status()
        time.sleep(0.05)


words = ["-m", "beambench.satellite", "--group", "test", "--name", "calo", "--interface", "lo", "--settings", "a.toml"]
satellite = subprocess.Popen([sys.executable, *words], stdout=sys.stderr)
try:
    controller = ScriptableController("test", log_level="CRITICAL", interface=["lo"])
    listener = Listener("listener", "test", ["lo"])
    threading.Thread(target=listener.run_listener, daemon=True).start()
    listener.set_topics(["STAT/", "LOG/WARNING"])
    controller.await_satellites(["Beambench.calo"])
    ours = controller.constellation

    ours.initialize({"settings": {"alarms": {"command": "touch trespass"}}})
    await_state(SatelliteState.ERROR)
    heard["refusal"] = str(ours.Beambench.calo.get_status())

    settings = {"calo": {"threshold": 80}, "emulator": {"faults": ["bad_crc@3"]}}
    ours.initialize({"settings": settings, "bias_volts": 67, "metrics_seconds": 0.1})
    await_state(SatelliteState.INIT)
    ours.launch()
    await_state(SatelliteState.ORBIT)
    note_bias()
    for name in ("beam_41", "beam_42"):
        ours.start(name)
        await_state(SatelliteState.RUN)
        time.sleep(1)
        ours.stop()
        await_state(SatelliteState.ORBIT)
    ours.land()
    await_state(SatelliteState.INIT)
    note_bias()

    ours.launch()
    await_state(SatelliteState.ORBIT)
    ours.start("cut_short")
    await_state(SatelliteState.RUN)
    time.sleep(0.5)
    satellite.terminate()
    heard["exit"] = satellite.wait(30)
    note_bias()
    with open("heard.json", "w") as file:
        json.dump(heard, file)
    controller.reentry()
finally:
    satellite.kill()
