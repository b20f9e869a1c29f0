// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/api.h>

#include <string>

namespace gr::clutter::core {

//! How far an estimate is drawn towards the identity: a number, or a rule that picks one.
class CLUTTER_API shrinkage_setting
{
public:
    enum class rule {
        fixed,
        leave_one_out, //!< "auto": the likelihood of held-out snapshots.
        cwh,           //!< Chen, Wiesel and Hero's oracle, in the span of the data.
        shape,         //!< Ollila and Tyler's oracle, in the span of the data.
        shape_full,    //!< The same in the full space.
        max_pd,        //!< Kammoun et al.: the best SINR for one steering vector.
    };

    shrinkage_setting() = default;
    //! From 0 (plain Tyler) to 1 (the identity), in the span of the data.
    shrinkage_setting(double value);
    //! "auto", "cwh", "shape", "shape_full" or "max_pd".
    shrinkage_setting(const std::string& name);
    shrinkage_setting(const char* name) : shrinkage_setting(std::string(name)) {}

    rule kind() const { return d_rule; }
    //! Only for rule::fixed.
    double value() const { return d_value; }
    bool is_plain_tyler() const { return d_rule == rule::fixed && d_value == 0; }

private:
    rule d_rule = rule::leave_one_out;
    double d_value = 0;
};

} // namespace gr::clutter::core
