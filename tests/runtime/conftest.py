import pytest

import numtopo as nt


@pytest.fixture
def restore_threads():
    count = nt.get_threads()
    yield
    nt.set_threads(count)
