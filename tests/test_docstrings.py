"""Every public name says what it takes and gives, and has an example that runs."""

import doctest
import inspect
import re

import matplotlib.pyplot as plt
import pytest

import numtopo as nt

SUBPACKAGES = {name: getattr(nt, name) for name in nt.__all__ if inspect.ismodule(getattr(nt, name))}
EXPORTS = {name: getattr(nt, name) for name in nt.__all__ if name not in SUBPACKAGES} | {
    f"{prefix}.{name}": getattr(package, name)
    for prefix, package in SUBPACKAGES.items()
    for name in package.__all__
}
PUBLIC = {name: item for name, item in EXPORTS.items() if callable(item)}


def is_ours(item):
    return (getattr(item, "__module__", None) or "").startswith("numtopo")


def classes_in_play():
    """The exported classes, and those of the results."""
    returned = [inspect.get_annotations(item).get("return") for item in PUBLIC.values()]
    returned += [inner for kind in returned for inner in getattr(kind, "__args__", ())]
    return {
        kind.__name__: kind
        for kind in [*PUBLIC.values(), *returned]
        if inspect.isclass(kind) and is_ours(kind)
    }


METHODS = {
    f"{owner}.{name}": member
    for owner, kind in classes_in_play().items()
    for name, member in inspect.getmembers(kind, inspect.isroutine)
    if not name.startswith("_") and is_ours(member)
}
RESULTS = {name: kind for name, kind in classes_in_play().items() if kind not in PUBLIC.values()}
DOCUMENTED = PUBLIC | METHODS | RESULTS


def section(item, *titles):
    pattern = rf"^(?:{'|'.join(titles)})\n-+\n(.*?)(?=^\w[\w ]*\n-+\n|\Z)"
    return "".join(re.findall(pattern, inspect.getdoc(item) or "", re.M | re.S))


@pytest.mark.parametrize("name", DOCUMENTED)
def test_arguments_and_results_are_described(name):
    item = DOCUMENTED[name]
    assert inspect.getdoc(item)
    signature = inspect.signature(item)
    headings = re.findall(r"^\S[^:\n]*", section(item, "Parameters", "Attributes"), re.M)
    described = set(re.findall(r"\w+", " ".join(headings)))
    is_protocol = getattr(item, "_is_protocol", False)
    arguments = {name for name in signature.parameters if name != "self" and not name.startswith("_")}
    assert is_protocol or arguments <= described
    if not inspect.isclass(item) and signature.return_annotation is not None:
        assert section(item, "Returns", "Yields")


@pytest.mark.parametrize("name", DOCUMENTED)
def test_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = doctest.DocTestParser().get_doctest(
        inspect.getdoc(DOCUMENTED[name]) or "", {}, name, None, None
    )
    assert examples.examples or name not in PUBLIC
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    n_failed = runner.run(examples).failed
    plt.close("all")
    assert n_failed == 0
