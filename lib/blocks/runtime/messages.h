// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/detection_message.h>

#include <optional>

//! The names and formats of the module's tags and messages.
namespace gr::clutter {

//! Interned once, because interning takes a global lock.
struct names {
    pmt::pmt_t rx_time = pmt::mp("rx_time");
    pmt::pmt_t rx_rate = pmt::mp("rx_rate");
    pmt::pmt_t rx_freq = pmt::mp("rx_freq");
    pmt::pmt_t status = pmt::mp("status");
    pmt::pmt_t reset = pmt::mp("reset");
    pmt::pmt_t covariance = pmt::mp("covariance");
    pmt::pmt_t compression = pmt::mp("compression");
    pmt::pmt_t compression_background = pmt::mp("compression_background");
    pmt::pmt_t compression_snapshots = pmt::mp("compression_snapshots");
    pmt::pmt_t compression_loss_db = pmt::mp("compression_loss_db");
    pmt::pmt_t burst = pmt::mp("burst");
    pmt::pmt_t calibrate = pmt::mp("calibrate");
    pmt::pmt_t calibration = pmt::mp("calibration");
    pmt::pmt_t effective_snapshots = pmt::mp("effective_snapshots");
    pmt::pmt_t centred = pmt::mp("centred");
    pmt::pmt_t detections = pmt::mp("detections");
    pmt::pmt_t events = pmt::mp("events");
    pmt::pmt_t index = pmt::mp("index");
};

const names& keys();

pmt::pmt_t to_pmt(const core::timestamp& time);
//! Empty unless `value` is a tuple of whole seconds and their fraction.
std::optional<core::timestamp> to_timestamp(const pmt::pmt_t& value);
//! Empty unless `value` is a finite real number.
std::optional<double> to_number(const pmt::pmt_t& value);

//! A uniform vector of Stored that holds the matrix column by column.
template <class Stored>
pmt::pmt_t to_uniform_vector(core::matrix_in<core::wide<Stored>> matrix);

//! The reverse, also from a PDU. Throws std::invalid_argument for another type or size.
template <class T>
core::matrix<T> to_matrix(const pmt::pmt_t& value, core::index rows, core::index cols);

//! Where in the input stream something was found.
struct stream_place {
    std::uint64_t index;
    std::optional<core::timestamp> time;

    //! A dictionary of `index` and, if it is known, `rx_time`.
    pmt::pmt_t to_dict() const;
};

//! Adds a key that the dictionary does not have yet.
inline pmt::pmt_t with(const pmt::pmt_t& dict, const char* key, const pmt::pmt_t& value)
{
    return pmt::dict_add(dict, pmt::mp(key), value);
}

} // namespace gr::clutter
