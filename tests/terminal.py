"""Ctrl-C at a real terminal, for `luge record` on any system."""
import fcntl
import os
import signal
import termios

from harness import PROGRAMS, finish, start

INTERRUPTS = PROGRAMS / "building/interrupts.c"


def assert_each_interrupt_arrives_once(*words, **settings):
    """`words` record INTERRUPTS. The recorder is stopped while the key is pressed, or a second
    signal could merge with the first. It handles that one ahead of the SIGTERM."""
    keyboard, terminal = os.openpty()
    with start(*words, stdin=terminal, preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
               **settings) as recorder:
        assert recorder.stdout.readline() == "ready\n"
        recorder.send_signal(signal.SIGINT)
        assert recorder.stdout.readline() == "interrupted\n"
        recorder.send_signal(signal.SIGSTOP)
        os.waitpid(recorder.pid, os.WUNTRACED)
        os.write(keyboard, b"\x03")
        assert recorder.stdout.readline() == "interrupted\n"
        recorder.send_signal(signal.SIGCONT)
        recorder.terminate()
        assert finish(recorder).stdout == ""
    os.close(keyboard)
    os.close(terminal)
