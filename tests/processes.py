"""Starting and watching real Python processes."""

import os
import subprocess
import sys
import time


def start(*arguments, **options):
    environment = {k: v for k, v in os.environ.items() if not k.endswith("_THREADS")} | options.pop("env", {})
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, *map(str, arguments)], env=environment, **pipes, **options)


def output(*arguments, **options):
    process = start(*arguments, **options)
    out, err = process.communicate()
    assert process.returncode == 0, err
    return out.strip()


def wait_for(condition, process):
    while not condition():
        assert process.poll() is None, process.communicate()[1]
        time.sleep(0.002)
