// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/core/shrinkage.h>

#include "core/support/require.h"

#include <iomanip>
#include <map>

namespace gr::clutter::core {

namespace {

constexpr const char* allowed =
    "auto, cwh, shape, shape_full, max_pd or a number from 0 to 1";

} // namespace

shrinkage_setting::shrinkage_setting(double value) : d_rule(rule::fixed), d_value(value)
{
    require(value >= 0 && value <= 1, "shrinkage", value, allowed);
}

shrinkage_setting::shrinkage_setting(const std::string& name)
{
    static const std::map<std::string, rule> rules = {
        { "auto", rule::leave_one_out }, { "cwh", rule::cwh },
        { "shape", rule::shape },        { "shape_full", rule::shape_full },
        { "max_pd", rule::max_pd },
    };
    const auto found = rules.find(name);
    require(found != rules.end(), "shrinkage", std::quoted(name), allowed);
    d_rule = found->second;
}

} // namespace gr::clutter::core
