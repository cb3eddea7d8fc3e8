"""Our simulated GRBL on a loopback TCP port, as the controller for a real UGS.

Run `python -m tests.ugs.stand_in PORT`, and connect UGS's TCP driver to 127.0.0.1 with PORT as
its baud rate. A touch plate lies at machine Z -30.
"""

import select
import socket
import sys
import time

from shopwright.sim.ugs.grbl import HOLD, JOG_CANCEL, RESET, RESUME, STATUS, Grbl

GREETING = "Grbl 1.1h ['$' for help]"
PLATE_Z = -30.0


def converse(grbl, wire):
    line, before = "", time.monotonic()
    grbl.replies.append(GREETING)
    while True:
        if select.select([wire], [], [], 0.01)[0]:
            if not (heard := wire.recv(4096)):
                return
            for byte in heard.decode("latin-1"):
                if byte in (STATUS, HOLD, RESUME, RESET, JOG_CANCEL):
                    grbl.write_byte(byte)
                    grbl.replies.extend([GREETING] * (byte == RESET))
                elif byte == "\n":
                    grbl.write_line(line)
                    line = ""
                else:
                    line += byte
        seconds, before = time.monotonic() - before, time.monotonic()
        while seconds > 0:
            grbl.read_lines()
            seconds -= grbl.advance(seconds)
        while grbl.replies:
            wire.sendall(grbl.replies.popleft().encode() + b"\r\n")


def main(port):
    grbl = Grbl()
    grbl.plate_z = PLATE_Z
    with socket.create_server(("127.0.0.1", port)) as server:
        while True:
            with server.accept()[0] as wire:
                wire.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
                # As a board boots. An instant greeting can make UGS start two handshakes at once.
                time.sleep(0.5)
                grbl.restart()
                converse(grbl, wire)


if __name__ == "__main__":
    main(int(sys.argv[1]))
