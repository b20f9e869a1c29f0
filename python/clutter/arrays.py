# SPDX-License-Identifier: GPL-3.0-or-later
__all__: list[str] = []
