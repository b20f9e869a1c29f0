# SPDX-License-Identifier: GPL-3.0-or-later
"""Writes recordings as other programs do, for the tests and the fuzzers' seeds."""
import json
import struct
import tarfile
import zipfile
from pathlib import Path

import numpy as np


def with_namespace(fields):
    return {key if ":" in key else f"core:{key}": value for key, value in fields.items()}


def write_sigmf(stem, samples, captures=(), **fields):
    """Complex samples at 1 MS/s, or bytes. A key without a namespace is core's."""
    usual = {"datatype": "cf32_le"}
    if not isinstance(samples, bytes):
        usual |= {"sample_rate": 1e6, "num_channels": samples[:1].size}
        samples = samples.astype("<c8").tobytes()
    Path(f"{stem}.sigmf-data").write_bytes(samples)
    document = {
        "global": with_namespace(usual | fields),
        "captures": [with_namespace({"sample_start": 0} | each) for each in captures],
    }
    path = Path(f"{stem}.sigmf-meta")
    path.write_text(json.dumps(document, indent=2))
    return path


def write_collection(path, recordings, **fields):
    streams = [{"name": recording.stem, "hash": ""} for recording in recordings]
    Path(path).write_text(json.dumps({"collection": {"core:streams": streams, **fields}}))
    return Path(path)


def write_archive(path, recordings, collection=None):
    """Each recording is in a folder, with its samples before its metadata."""
    files = {collection.name: collection} if collection else {}
    for meta in recordings:
        for file in (meta.with_suffix(".sigmf-data"), meta):
            files[f"{meta.stem}/{file.name}"] = file
    if path.suffix == ".zip":
        archive = zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED)
    else:
        archive = tarfile.open(path, "w:" + path.suffix[1:].replace("sigmf", ""))
    with archive:
        for name, file in files.items():
            (archive.write if path.suffix == ".zip" else archive.add)(file, name)
    return path


def write_wav(path, samples, stored="<i2", frequency=None, rate=48000):
    """Complex samples become pairs of channels. A frequency adds the chunk `auxi`."""
    values = np.ascontiguousarray(samples).reshape(len(samples), -1)
    values, stored = values.view(values.real.dtype), np.dtype(stored)
    if stored.kind != "f":
        values = np.floor(
            (values + (stored.kind == "u")) * 2 ** (8 * stored.itemsize - 1)
        )
    width = values.shape[1] * stored.itemsize
    layout = (3 if stored.kind == "f" else 1, values.shape[1], rate, rate * width, width)
    chunks = {b"fmt ": struct.pack("<HHIIHH", *layout, 8 * stored.itemsize)}
    if frequency:
        date = struct.pack("<8H", 2024, 5, 5, 17, 9, 30, 0, 0)
        chunks[b"auxi"] = 2 * date + struct.pack("<I128x", frequency)
    chunks[b"data"] = values.astype(stored).tobytes()
    body = b"".join(
        name + struct.pack("<I", len(chunk)) + chunk for name, chunk in chunks.items()
    )
    Path(path).write_bytes(b"RIFF" + struct.pack("<I", len(body) + 4) + b"WAVE" + body)
    return Path(path)


def iqf_frame(samples, number, kind=0, in_sync=1, end_ms=0, frequency=433_000_000):
    """A KrakenSDR's frame at 1 MS/s. Kind 0 is data, 1 a dummy and 3 calibration."""
    rates = (frequency, 2_000_000, 1_000_000)
    header = struct.pack(
        "<II16sIII4xQQQI4xQIIQIII128xII",
        *(0x2BF7B95A, kind, b"kraken5", 0, samples.shape[1], 0, *rates, len(samples)),
        *(end_ms, number, number, 0, 3, 32, 0, in_sync, in_sync),
    )
    return header.ljust(1024, b"\0") + samples.T.astype("<c8").tobytes()


def write_mat73(path, **variables):
    """HDF5 behind a text of 512 bytes, with the axes reversed. A dict is a struct."""
    import h5py

    def add(group, name, value):
        if isinstance(value, dict):
            item, kind = group.create_group(name), "struct"
            for field in value.items():
                add(item, *field)
        else:
            value = np.ascontiguousarray(np.atleast_2d(value).T)
            kind = {"float64": "double", "float32": "single"}.get(
                value.real.dtype.name, value.dtype.name
            )
            if np.iscomplexobj(value):
                value = value.view(
                    [(part, value.real.dtype) for part in ("real", "imag")]
                )
            item = group.create_dataset(name, data=value, compression="gzip")
        item.attrs["MATLAB_class"] = np.bytes_(kind)

    with h5py.File(path, "w", userblock_size=512) as file:
        for variable in variables.items():
            add(file, *variable)
    with open(path, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
