"""The command's parser reads the choices, and has to start at once."""

import subprocess
import sys


def test_the_choices_load_nothing_slow():
    code = "import sys, numtopo.autoencoder.choices; print({'numba', 'autograd', 'numpy'} & set(sys.modules))"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert result.stdout.strip() == "set()"
