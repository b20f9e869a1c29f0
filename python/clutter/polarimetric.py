# SPDX-License-Identifier: GPL-3.0-or-later
"""The blocks of a polarimetric radar, and Krogager's scatterers."""
from ._native import (
    SCATTERERS,
    krogager_atoms,
    polarimetric_detector_c,
    polarimetric_scene_source_c,
)

__all__ = [
    "SCATTERERS",
    "krogager_atoms",
    "polarimetric_detector_c",
    "polarimetric_scene_source_c",
]
