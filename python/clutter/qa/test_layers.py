# SPDX-License-Identifier: GPL-3.0-or-later
"""Each layer of the C++ includes only those below it."""
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
PUBLIC = "gnuradio/clutter/"
JOBS = [f"jobs/{path.name}" for path in (ROOT / "lib/jobs").iterdir()]
BELOW = {
    "simd": [],
    "core": ["simd"],
    **{job: ["simd", "core"] for job in JOBS},
    "sim": ["simd", "core", "jobs"],
    "io": ["simd", "core", "jobs"],
}


@pytest.mark.parametrize("layer", BELOW)
def test_a_layer_includes_only_those_below_it(layer):
    public = ROOT / "include" / PUBLIC
    files = [*(ROOT / "lib" / layer).rglob("*.*"), *(public / layer).rglob("*.h")]
    files += public.glob(f"{layer}.h")
    assert files
    allowed = re.compile(rf"({PUBLIC})?({'|'.join([layer, 'api', *BELOW[layer]])})[/.]")
    for path in files:
        for quote, name in re.findall(r'#include (["<])(.*)[">]', path.read_text()):
            if quote == '"' or name.startswith(("gnuradio/", "pmt/", "volk/")):
                assert allowed.match(name), f"{path} includes {name}"
