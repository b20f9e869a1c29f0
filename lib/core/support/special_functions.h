// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <boost/math/policies/policy.hpp>
#include <boost/math/special_functions/erf.hpp>

namespace gr::clutter::core {

//! Boost.Math otherwise works in long double, which is several times slower.
using in_double = boost::math::policies::policy<
    boost::math::policies::promote_double<false>,
    boost::math::policies::overflow_error<boost::math::policies::ignore_error>>;

//! The value that a standard normal variable exceeds at this rate.
inline double normal_threshold(double rate)
{
    return std::sqrt(2.0) * boost::math::erfc_inv(2 * rate, in_double());
}

} // namespace gr::clutter::core
