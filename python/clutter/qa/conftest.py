# SPDX-License-Identifier: GPL-3.0-or-later
import numpy as np
import pytest
from figures import recordings_folder


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture
def data():
    """The folder of measured recordings."""
    return recordings_folder() or pytest.skip(
        "CLUTTER_DATA_DIR does not name the recordings"
    )


@pytest.fixture(params=[False, True], ids=["complex", "real"])
def real(request):
    return request.param
