// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/covariance_stream.h>
#include <pmt/pmt.h>

//! The tag that gives a covariance's reader the same window without its constant.
namespace gr::clutter {

using centred_covariance = core::centred_covariance<core::complex>;

//! \param item The covariance that gets the tag.
pmt::pmt_t to_centred_tag(const centred_covariance& centred,
                          const core::matrix<core::complex>& item);

//! Empty if `value` is no such tag, or if a block on the way has changed the item.
std::optional<centred_covariance>
from_centred_tag(const pmt::pmt_t& value, const core::matrix<core::complex>& item);

} // namespace gr::clutter
