"""What only a real process shows: signals, pipes, hash seeds, limits on memory."""

import os
import resource
import select
import signal
import subprocess
import sys
import termios
import time
from pathlib import Path

import pytest

pytestmark = pytest.mark.usefixtures("folder")
CBR = [sys.executable, "-m", "cbr"]
LONG = [*CBR, "verify", "--features", "9", "--model", "supported", "--property", "nearest-cases"]


def test_output_does_not_depend_on_the_hash_seed():
    script = """
import cbr
from cbr.cli import cli
casebase = cbr.Casebase.from_cases([({"x", "y", "zed"}, 1), ({"zed", "w"}, 0), ({"y"}, 1)])
print(list(cbr.fit(casebase).classifier.implicants(1)))
for line in ("verify examples/crimes.yaml --all", "summary examples/loans.csv",
             "draw examples/crimes.yaml --format dot", "explain examples/loans.csv --id A3 --all",
             "logic sat <a,b>t(1)&[c]<d>t(0)&AXp(a&~d,0)"):
    cli.main(line.split(), standalone_mode=False)
"""
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    }
    assert len(outputs) == 1


def test_ctrl_c_ends_quietly():
    process = subprocess.Popen(LONG, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    time.sleep(4)
    process.send_signal(signal.SIGINT)
    out, error = process.communicate(timeout=30)
    assert (process.returncode, out, error.strip()) == (130, b"", b"")


@pytest.mark.parametrize("engine", ["sat", "smt"])
def test_python_stays_usable_after_ctrl_c(engine):
    script = f"""
import os, signal, threading, bcl
pigeons, holes = range(14), range(13)
hard = [" | ".join(f"p{{i}}_{{h}}" for h in holes) for i in pigeons]
hard += [f"~p{{i}}_{{h}} | ~p{{j}}_{{h}}" for h in holes for i in pigeons for j in range(i)]
hard = bcl.conjunction(map(bcl.parse, hard))
bcl.valid("p", engine="{engine}")
for _ in range(2):
    threading.Timer(1.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        bcl.satisfiable(hard, engine="{engine}")
    except KeyboardInterrupt:
        print(bcl.valid("p | ~p", engine="{engine}").result)
"""
    assert (
        subprocess.check_output([sys.executable, "-c", script], timeout=60).split() == [b"True"] * 2
    )


def test_a_time_limit_ends_the_process_with_3():
    assert (
        subprocess.run([*LONG, "--timeout", "1"], capture_output=True, timeout=30).returncode == 3
    )


def test_a_closed_pipe_is_not_a_no():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [*CBR, "check", "examples/crimes.yaml"], stdout=writer, stderr=subprocess.PIPE
    )
    assert (done.returncode, done.stderr) == (-signal.SIGPIPE, b"")


@pytest.mark.parametrize(
    ("variables", "bold"), [({"NO_COLOR": ""}, True), ({"NO_COLOR": "1"}, False)]
)
def test_no_color_on_a_terminal(variables, bold):
    primary, secondary = os.openpty()
    subprocess.run(
        [*CBR, "check", "examples/crimes.yaml"],
        stdout=secondary,
        env=os.environ | variables,
        check=True,
    )
    assert (b"\x1b[1m" in os.read(primary, 4096)) == bold


def test_help_and_completion_do_not_load_the_library():
    script = "import sys, cbr.cli; print({'numpy', 'pysat', 'yaml'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"set()"
    variables = {"_CBR_COMPLETE": "bash_complete", "COMP_WORDS": "cbr ver", "COMP_CWORD": "1"}
    assert b"verify" in subprocess.check_output(CBR, env=os.environ | variables)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "t.yaml",
            "a0: &a0 [x, x]\n"
            + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(60)),
            "aliases expand",
        ),
        ("t.yaml", "- " * 1_000_000, "nested more than"),
        ("t.json", "[" * 1_000_000, "nested too deeply"),
        (
            "t.json",
            '{"cases": ['
            + ",".join(f'{{"facts": ["f{i}"], "outcome": 1}}' for i in range(50_000))
            + "]}",
            "past the limit",
        ),
        ("t.csv", None, "larger than the limit"),
    ],
    ids=["aliases", "yaml nesting", "json nesting", "cells", "bytes"],
)
def test_input_past_a_limit_is_refused_under_a_cap(name, content, message):
    Path(name).write_text(content or "")
    if content is None:
        os.truncate(name, 3 << 30)

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1500 << 20, 1500 << 20))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    threads = {"OPENBLAS_NUM_THREADS": "1", "POLARS_MAX_THREADS": "1"}
    done = subprocess.run(
        [*CBR, "check", name],
        preexec_fn=cap,
        capture_output=True,
        text=True,
        env=os.environ | threads,
    )
    assert done.returncode == 2
    assert message in done.stderr


def test_long_work_shows_progress_on_a_terminal_only():
    primary, secondary = os.openpty()
    termios.tcsetwinsize(secondary, (24, 80))
    process = subprocess.Popen(
        [*LONG, "--timeout", "60"], stdout=subprocess.DEVNULL, stderr=secondary
    )
    os.close(secondary)
    try:
        while b"%|" not in os.read(primary, 4096):  # it raises once the command has ended
            pass
    finally:
        process.kill()
        process.wait()
    assert subprocess.run([*LONG, "--timeout", "2"], capture_output=True).stderr == b""


def test_work_is_shown_and_a_call_that_holds_the_interpreter_can_be_interrupted():
    script = """
import os, time, cbr.cli, cbr.files.load
def work(*_):
    time.sleep(2)
    os.write(2, b"deaf")
    sum(range(10**11))
cbr.files.load.read_markup = work
cbr.cli.main()
"""
    primary, secondary = os.openpty()
    termios.tcsetwinsize(secondary, (24, 80))
    command = [sys.executable, "-c", script, "check", "examples/crimes.yaml"]
    process, shown = subprocess.Popen(command, stderr=secondary), b""
    try:
        while b"deaf" not in shown:
            assert select.select([primary], [], [], 60)[0]
            shown += os.read(primary, 4096)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    finally:
        process.kill()
    assert b"working" in shown
    assert os.read(primary, 4096).rstrip(b"\r\n").endswith((b"\x1b[K", b"  "))  # it is wiped


@pytest.mark.parametrize("error", ["RuntimeError", "cbr.InputError"])
def test_ctrl_c_is_no_error_even_if_a_library_makes_it_one(error):
    script = f"""
import signal, cbr.cli, cbr.files.load
def fail(*_):
    try:
        signal.raise_signal(signal.SIGINT)
    except KeyboardInterrupt:
        raise {error}("something else")
cbr.files.load.read_markup = fail
cbr.cli.main()
"""
    command = [sys.executable, "-c", script, "check", "examples/crimes.yaml"]
    done = subprocess.run(command, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr.strip()) == (130, b"", b"")


def test_no_temporary_file_is_left(tmp_path):
    (tmp_path / "tmp").mkdir()
    script = """
import cbr.cli, cbr.files.write as write
def stop(): raise KeyboardInterrupt
write.check_time = lambda calls=iter(range(3)): next(calls, None) is None and stop()
cbr.cli.main()
"""
    command = [sys.executable, "-c", script, "check", "examples/loans.csv", "-o", "audit.xlsx"]
    done = subprocess.run(command, env=os.environ | {"TMPDIR": str(tmp_path / "tmp")})
    assert (done.returncode, list((tmp_path / "tmp").iterdir())) == (130, [])


@pytest.mark.parametrize("arguments", ["check examples/crimes.yaml", "check none.csv", "--help"])
@pytest.mark.parametrize("redirection", ["> /dev/full", "> /dev/full 2> /dev/full"])
def test_a_full_disk_is_no_answer(arguments, redirection):
    line = f"{sys.executable} -m cbr {arguments} {redirection}"
    assert subprocess.run(line, shell=True, capture_output=True).returncode == 2


def test_a_closed_output_is_no_answer():
    line = f"{sys.executable} -m cbr check examples/crimes.yaml >&-"
    assert subprocess.run(line, shell=True, capture_output=True).returncode == 2


@pytest.mark.parametrize(
    ("failure", "status"),
    [
        ("raise BaseException('a panic')", 70),
        ("raise SystemExit(1)", 70),
        ("os._exit(1)", 70),
        ("os._exit(0)", 70),
        ("os.abort()", 70),
        ("os.kill(os.getpid(), 9)", 3),
    ],
)
def test_a_library_that_fails_gives_no_answer(failure, status):
    script = f"""
import os, cbr.cli, cbr.files.load
def fail(*_): {failure}
cbr.files.load.read_markup = fail
cbr.cli.main()
"""
    command = [sys.executable, "-c", script, "check", "examples/crimes.yaml"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == status
    assert ("memory ran out" if status == 3 else "no answer") in done.stdout + done.stderr


def capped(arguments, limit=resource.RLIMIT_AS, most=4_000_000 << 10, failure=None):
    """Run a command under a limit. With a `failure`, reading a document runs that statement."""
    script = f"""
import os, time, cbr.cli, cbr.files.load
def fail(*_): {failure}
if {bool(failure)}: cbr.files.load.read_markup = fail
cbr.cli.main()
"""
    return subprocess.run(
        [sys.executable, "-c", script, *arguments.split()],
        preexec_fn=lambda: resource.setrlimit(limit, (most, most)),
        capture_output=True,
        text=True,
        timeout=60,
    )


PANIC = "os.write(2, b'thread panicked: could not spawn threads'); time.sleep(100)"


@pytest.mark.parametrize(
    ("failure", "status", "said"),
    [
        ("[][0]", 70, "This is a bug"),
        ("raise BaseException('a panic')", 70, "This is a bug"),
        ("import no_such_module", 70, "This is a bug"),
        ("os.abort()", 70, "A library ended the process"),
        ("raise cbr.InputError('out of memory is no column')", 2, "is no column"),
        ("bytearray(8 << 30)", 3, "memory ran out"),
        ("raise ImportError('x.so: failed to map segment')", 3, "memory ran out"),
        ("os.write(2, b'memory allocation of 8 bytes failed'); os.abort()", 3, "memory ran out"),
        (PANIC, 3, "memory ran out"),
    ],
)
def test_under_a_cap_a_failure_is_reported_as_what_it_is(failure, status, said):
    done = capped("check examples/crimes.yaml", failure=failure)
    output = done.stdout + done.stderr
    assert (done.returncode, output.count("memory ran out")) == (status, status == 3)
    assert said in output


def test_memory_that_runs_out_while_writing_the_answer_is_no_bug():
    script = """
import cbr.cli, cbr.cli.running
def fail(*_): raise MemoryError
cbr.cli.running.terminal = fail
cbr.cli.main()
"""
    command = [sys.executable, "-c", script, "check", "examples/crimes.yaml"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr[:23]) == (3, "Unknown: memory ran out")


def test_a_limit_on_processor_time_is_no_lack_of_memory():
    done = capped("check examples/crimes.yaml", resource.RLIMIT_CPU, 2, "sum(range(10**11))")
    assert done.returncode == 3
    assert "limit on processor time" in done.stdout


def test_a_small_picture_is_drawn_under_a_cap(run):
    assert capped("draw examples/crimes.yaml").stdout == run("draw", "examples/crimes.yaml")


def test_many_consistent_groups_are_checked_under_a_cap():
    rows = (f"c{n % 1000},{n // 1000},{'yes' if n >= 2000 else 'no'}\n" for n in range(4000))
    Path("t.csv").write_text("court,x,outcome\n" + "".join(rows))
    Path("new.csv").write_text("court,x,outcome\nc1,9,yes\n")
    done = capped("check t.csv --within court --add new.csv")
    assert (done.returncode, done.stdout[:9]) == (0, "Permitted")


def test_a_killed_command_leaves_no_process_behind():
    process = subprocess.Popen(LONG, stdout=subprocess.PIPE)
    time.sleep(1)
    process.kill()
    assert process.communicate(timeout=10)[0] == b""  # it would wait while a child held the pipe


@pytest.mark.parametrize("megabytes", [60, 200, 400])
def test_running_out_of_memory_is_named(megabytes):
    Path("t.csv").write_text("a,b,c,outcome\n" + "1,x,3.5,yes\n2,y,1.5,no\n" * 3_000_000)
    cap = (megabytes << 20,) * 2
    done = subprocess.run(
        [*CBR, "check", "t.csv"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, cap),
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert (done.returncode, done.stdout[:23]) == (3, "Unknown: memory ran out")


def test_a_files_content_is_utf_8_under_any_code_page():
    Path("t.csv").write_text("id,Größe,Łódź,Label\nA,1,yes,yes\nB,2,no,no\n")
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    schema = subprocess.check_output([*CBR, "init", "t.csv"], env=environment)
    assert "Łódź" in schema.decode() and "Größe" in schema.decode()


def test_windows_does_not_expand_arguments():
    script = """
import types, os, click.core, cbr.cli
click.core.os = types.SimpleNamespace(**vars(os) | {"name": "nt"})
cbr.cli.main()
"""
    command = [sys.executable, "-c", script, "logic", "sat", "~root"]
    assert subprocess.check_output(command).startswith(b"Satisfiable")


def test_forked_workers_finish_or_name_the_remedy():
    script = """
import multiprocessing, cbr
def check(casebase): return cbr.fit(casebase).check()
loans = cbr.load("examples/loans.csv", "examples/loans.schema.yaml")
with multiprocessing.get_context("fork").Pool(2) as pool:
    print([result.conflict_pairs for result in pool.map(check, [loans] * 2)])
    try:
        pool.map(cbr.load, ["examples/loans.csv"])
    except cbr.InputError as error:
        print(error)
"""
    said = subprocess.check_output([sys.executable, "-c", script], text=True, timeout=60)
    assert said.startswith("[2, 2]") and 'get_context("spawn")' in said
