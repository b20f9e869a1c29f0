# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds weak signals in clutter and interference: GNU Radio blocks and NumPy functions.

Snapshots, steering vectors and atoms are rows. A covariance is E[x x^H].
"""
from ._native import (
    anmf_detector_c,
    anmf_detector_f,
    array_scene_source,
    beamformer_c,
    calibrator_c,
    compressor_c,
    compressor_f,
    covariance_estimator_c,
    covariance_estimator_f,
    describe_sigmf,
    describe_survey,
    detection_logger,
    direction_spectrum_c,
    gpr_detector,
    gpr_scene_source,
    scene_source_c,
    scene_source_f,
    sigmf_source_c,
    sigmf_source_f,
    sparse_reconstructor_c,
    sparse_reconstructor_f,
    survey_source,
    version,
)
from .arrays import AmbiguityWarning, Steering, array_positions, array_steering
from .polarimetric import (
    SCATTERERS,
    krogager_atoms,
    polarimetric_detector_c,
    polarimetric_scene_source_c,
)
from .radar import burst_framer, radar_scene_source, range_doppler_detector
from .functions import anmf, design_compression, estimate_covariance, reconstruct
from .radios import soapy_array_source
from .results import Covariance, Detections, Reconstruction, Status
from .steering import doppler_bins, line_array, tones

__version__: str = version

__all__ = [
    "AmbiguityWarning",
    "Covariance",
    "Detections",
    "Reconstruction",
    "SCATTERERS",
    "Status",
    "Steering",
    "anmf",
    "anmf_detector_c",
    "anmf_detector_f",
    "burst_framer",
    "array_positions",
    "array_scene_source",
    "array_steering",
    "beamformer_c",
    "calibrator_c",
    "compressor_c",
    "compressor_f",
    "covariance_estimator_c",
    "covariance_estimator_f",
    "describe_sigmf",
    "describe_survey",
    "design_compression",
    "detection_logger",
    "direction_spectrum_c",
    "doppler_bins",
    "estimate_covariance",
    "gpr_detector",
    "gpr_scene_source",
    "krogager_atoms",
    "line_array",
    "polarimetric_detector_c",
    "polarimetric_scene_source_c",
    "radar_scene_source",
    "range_doppler_detector",
    "reconstruct",
    "scene_source_c",
    "scene_source_f",
    "sigmf_source_c",
    "sigmf_source_f",
    "soapy_array_source",
    "sparse_reconstructor_c",
    "sparse_reconstructor_f",
    "survey_source",
    "tones",
]
