"""Attaches to `beambench serve` and prints its state. docs/protocol.md says how to make the *_pb2 modules."""

# mypy: disable-error-code="import-not-found"
import argparse
import json
import sys
from pathlib import Path

import client_pb2
import snapshot_pb2
import zmq

GREETING = b"beambench protocol 4\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("address", help="the server's network.address, such as 127.0.0.1:5570")
    parser.add_argument("--key", type=Path, help="watch.key or control.key, if the server has keys")
    parser.add_argument("--seconds", type=float, default=5, help="how long to wait for the answer")
    arguments = parser.parse_args()

    socket = zmq.Context().socket(zmq.DEALER)
    socket.linger = 0
    if arguments.key:
        key = dict(line.split() for line in arguments.key.read_bytes().splitlines())
        socket.curve_serverkey = key[b"server"]
        socket.curve_secretkey = key[b"secret"]
        socket.curve_publickey = zmq.curve_public(key[b"secret"])
    else:
        socket.plain_username, socket.plain_password = b"beambench", b"none"
    host, port = arguments.address.rsplit(":", 1)
    socket.connect(f"tcp://{host}:{int(port) + 1}")

    socket.send(GREETING + client_pb2.Request(number=1).SerializeToString())
    if not socket.poll(int(1000 * arguments.seconds)):
        sys.exit(f"no bench answers at {arguments.address}: check that it runs, and the key")
    first_frame = socket.recv_multipart()[0]
    if not first_frame.startswith(GREETING):
        sys.exit(first_frame.decode(errors="replace"))
    response = client_pb2.Response.FromString(first_frame.removeprefix(GREETING))
    if response.number == 0:
        sys.exit(response.refusal.decode(errors="replace"))

    snapshot = response.snapshot
    print("state:", snapshot_pb2.State.Name(snapshot.state).removeprefix("STATE_").lower())
    if snapshot.HasField("run"):
        number = json.loads(response.run_header.json)["beambench"]["run"]
        print(f"run {number}: {snapshot.run.fills.written} fills written, {snapshot.run.fills.lost} lost")
    for alarm in snapshot.alarms:
        print(f"alarm {alarm.name}: {alarm.message.decode(errors='replace')}")


if __name__ == "__main__":
    main()
