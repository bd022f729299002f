from harness import build, record_line
from terminal import INTERRUPTS, assert_each_interrupt_arrives_once


def test_ctrl_c_and_kill_each_reach_the_program_once():
    assert_each_interrupt_arrives_once(*record_line(build(INTERRUPTS)))
