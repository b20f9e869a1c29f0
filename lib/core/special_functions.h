// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <boost/math/policies/policy.hpp>

namespace gr::clutter::core {

//! Boost.Math otherwise works in long double, which is several times slower.
using in_double = boost::math::policies::policy<
    boost::math::policies::promote_double<false>,
    boost::math::policies::overflow_error<boost::math::policies::ignore_error>>;

} // namespace gr::clutter::core
