# SPDX-License-Identifier: GPL-3.0-or-later
"""The blocks of a pulse-Doppler radar."""
from ._native import burst_framer, radar_scene_source, range_doppler_detector

__all__ = ["burst_framer", "radar_scene_source", "range_doppler_detector"]
