"""Options as people type them, in all three ways in. tests/unit/options_test.c has more forms."""
import os

import pytest
from harness import Trace, build, command_line, luge, run

IN_FORCE = "a.luge max_size=100M when=work>50000000ns ring=8M budget=5%"
FORMS = [
    "output=a.luge max_size=100M when='work>50ms' ring=8M budget=5%",
    "\"output=a.luge max_size=100M when='work>50ms' ring=8M budget=5%\"\r",
    "output=a.luge,max_size=100M,when=work>50ms,ring=8M,budget=5%",
    "OUTPUT=a.luge Max-Size=100M --when=work>50ms --ring 8M -budget=5%",
    "output = a.luge max_size=100 MB when=work > 50 ms ring=8 M budget=5 %",
    "\ufeff“output=a.luge\u00a0max_size=100\u202fM when=‘work>50000 µs’ —ring=8M budget=5%”",
]
BAD = {"rnig=8M": "did you mean 'ring'", "budget=lots": "bad value 'lots'", "skpi=a": "'skpi'"}


@pytest.fixture
def program():
    return build("recording/options.c")


def assert_clean_result(done):
    assert os.listdir() == ["a.luge"] and Trace("a.luge").calls("work") == 1
    assert IN_FORCE in luge("dump", "a.luge").stdout
    assert "option" not in done.stderr.lower()


@pytest.mark.parametrize("text", FORMS, ids=range(len(FORMS)))
def test_the_environment_takes_each_form(program, text):
    assert_clean_result(run(program, env={"LUGE_OPTIONS": text}))


@pytest.mark.parametrize("text", FORMS, ids=range(len(FORMS)))
def test_luge_start_takes_each_form(program, text):
    assert_clean_result(run(program, text))


@pytest.mark.parametrize("flags", [
    "-o a.luge --max-size 100M --when work>50ms --ring 8M --budget 5% --",
    "--OUTPUT a.luge --max_size 100 MB --When work>50 ms --ring=8 M --budget 5 %",
    "-output “a.luge” —maxsize=100M --when 'work>50ms' –ring 8\u00a0M --budget=5%\r --",
])
def test_flags_take_each_form(program, flags):
    assert_clean_result(luge("record", *flags.split(" "), *command_line(program)))


def test_a_flag_keeps_a_value_that_looks_like_a_list_and_says_so(program):
    done = luge("record", "-o", "a,ring=8M", *command_line(program))
    assert "all of 'a,ring=8M' is the value of --output" in done.stderr
    assert Trace("a,ring=8M").calls("work") == 1


def test_every_bad_option_is_named(program):
    text = " ".join(["output=a.luge", *BAD])
    flags = [word for item in BAD for word in f"--{item}".split("=")]
    for said in (run(program, env={"LUGE_OPTIONS": text}).stderr,
                 run(program, text, status=1).stdout,
                 luge("record", *flags, "touch", "ran", status=2).stderr.replace("--", "")):
        assert [wanted for wanted in BAD.values() if wanted not in said] == []
    assert not os.listdir()


def test_flags_after_an_unknown_one_are_checked_but_not_the_programs():
    lines = luge("record", "--bogus", "3", "--ring=1Q", "--", "ls", "--all",
                 status=2).stderr.splitlines()
    assert len(lines) == 2 and "'--bogus'" in lines[0] and "'1Q'" in lines[1]


@pytest.mark.parametrize("text", [
    "output=a.luge ring=8Q", "output=a.luge,rnig=8M", "output=a.luge buffer=8M",
    "output=a.luge budget=", "output=a.luge only='a ring=8M", "output=a.luge when=work>50",
    "output=a.luge max_size=1,5G", "output=a.luge profil", "output=a.luge profile alloc",
    "output=a.luge control resolution=1",
])
def test_a_lost_limit_leaves_the_program_and_its_children_untraced(text):
    program = build("safety/title.c")
    done = run(program, *command_line(program), env={"LUGE_OPTIONS": text.replace(
        "a.luge", os.path.abspath("a.luge"))})
    problem, outcome = done.stderr.splitlines()
    assert "LUGE_OPTIONS: " in problem and "runs untraced" in outcome
    assert ("control is on" in outcome) == ("control" in text)
    assert len(done.stdout.splitlines()) == 2 and not os.listdir()


@pytest.mark.parametrize("slip", ["contrl", "alloc=maybe"])
def test_a_slip_that_is_no_limit_is_only_ignored(program, slip):
    warning, = run(program, env={"LUGE_OPTIONS": f"output=a.luge {slip}"}).stderr.splitlines()
    assert slip[-5:] in warning and Trace("a.luge").calls("work") == 1
