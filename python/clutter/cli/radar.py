# SPDX-License-Identifier: GPL-3.0-or-later
import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def run(settings: argparse.Namespace) -> None:
    raise ValueError("this job is not built yet")
