// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/support/require.h"

#include <vector>

//! Settings that the simulated scenes have in common.
namespace gr::clutter::sim {

using namespace core;

inline double amplitude_of(const char* name, double db)
{
    require(db <= 200, name, db, "at most 200");
    return std::pow(10, db / 20);
}

//! For source `i` of `count`, from a list with one value for all or one for each.
template <class Value>
const Value&
value_for(const std::string& name, const std::vector<Value>& values, index i, index count)
{
    const auto size = static_cast<index>(values.size());
    require(size == 1 || size == count, ("the length of " + name).c_str(), size,
            "1 or the number of sources, ", count);
    return values[i % size];
}

} // namespace gr::clutter::sim
