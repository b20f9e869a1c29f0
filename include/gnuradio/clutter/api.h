// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

//! Marks what the libraries export; everything else is hidden.
#define CLUTTER_API __attribute__((visibility("default")))
