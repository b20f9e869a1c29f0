// SPDX-License-Identifier: GPL-3.0-or-later

#include "blocks/runtime/centred_tag.h"

#include "blocks/runtime/messages.h"

#include <boost/crc.hpp>

namespace gr::clutter {

namespace {

using stored = std::complex<float>;

pmt::pmt_t checksum_of(const core::matrix<core::complex>& item)
{
    const core::matrix<stored> sent = item.cast<stored>();
    boost::crc_32_type checksum;
    checksum.process_bytes(sent.data(), sent.size() * sizeof(stored));
    return pmt::from_uint64(checksum.checksum());
}

} // namespace

pmt::pmt_t to_centred_tag(const centred_covariance& centred,
                          const core::matrix<core::complex>& item)
{
    return pmt::make_tuple(to_uniform_vector<stored>(centred.covariance),
                           pmt::from_double(centred.snapshots), checksum_of(item));
}

std::optional<centred_covariance>
from_centred_tag(const pmt::pmt_t& value, const core::matrix<core::complex>& item)
{
    if (!pmt::is_tuple(value) || pmt::length(value) != 3 ||
        !pmt::eqv(pmt::tuple_ref(value, 2), checksum_of(item)))
        return std::nullopt;
    const pmt::pmt_t covariance = pmt::tuple_ref(value, 0);
    const std::optional<double> snapshots = to_number(pmt::tuple_ref(value, 1));
    if (!snapshots || !pmt::is_c32vector(covariance) ||
        core::index(pmt::length(covariance)) != item.size())
        return std::nullopt;
    return centred_covariance{
        to_matrix<core::complex>(covariance, item.rows(), item.cols()), *snapshots
    };
}

} // namespace gr::clutter
