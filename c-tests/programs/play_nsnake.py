"""Runs a command that starts nSnake on a terminal of its own, chooses the first level, and waits for it to be shown."""

import os
import pty
import signal
import sys
import termios

DOWN = b"\x1bOB"
ENTER = b"\n"


def wait_for(terminal: int, text: bytes) -> None:
    shown = b""
    while text not in shown:
        shown += os.read(terminal, 4096)
        if b"Couldn't" in shown or b"no levels" in shown:
            sys.exit("nSnake could not load its level")


def main() -> None:
    child, terminal = pty.fork()
    if child == 0:
        termios.tcsetwinsize(0, (24, 80))
        os.execvpe(sys.argv[1], sys.argv[1:], os.environ | {"TERM": "vt100"})
    try:
        wait_for(terminal, b"Level Select")
        os.write(terminal, DOWN + ENTER)
        wait_for(terminal, b"3-hearts")
        os.write(terminal, DOWN + DOWN + ENTER)
        # The list has shown the file's name. This is the title inside it.
        wait_for(terminal, b"3 Hearts")
    finally:
        os.kill(child, signal.SIGKILL)


main()
