// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/detection_message.h>

#include "blocks/runtime/messages.h"

namespace gr::clutter {

namespace {

//! In the order of the fields. Interning takes a global lock, so it is done once.
const std::vector<pmt::pmt_t>& field_keys()
{
    static const auto interned = [] {
        std::vector<pmt::pmt_t> keys;
        const core::detection none;
        for_each_field(none, [&](auto name, auto&) { keys.push_back(pmt::mp(name)); });
        return keys;
    }();
    return interned;
}

pmt::pmt_t encoded(std::int64_t value) { return pmt::from_long(value); }
pmt::pmt_t encoded(std::uint64_t value) { return pmt::from_uint64(value); }
pmt::pmt_t encoded(double value) { return pmt::from_double(value); }
//! A tag's seconds are unsigned, but a message has room for a date before 1970.
pmt::pmt_t encoded(const core::timestamp& value)
{
    return value.seconds >= 0
               ? to_pmt(value)
               : pmt::make_tuple(encoded(value.seconds), encoded(value.fraction));
}
pmt::pmt_t encoded(const std::string& value) { return pmt::mp(value); }

template <class Value>
void decode(const pmt::pmt_t& value, std::optional<Value>& field)
{
    if constexpr (std::is_same_v<Value, core::timestamp>)
        field = to_timestamp(value);
    else if constexpr (std::is_same_v<Value, std::string>)
        field = pmt::symbol_to_string(value);
    else
        field = pmt::is_uint64(value) ? Value(pmt::to_uint64(value))
                                      : Value(pmt::to_double(value));
}

} // namespace

pmt::pmt_t to_message(const core::detection& found)
{
    pmt::pmt_t message = pmt::make_dict();
    auto key = field_keys().begin();
    for_each_field(found, [&](auto, const auto& field) {
        if (field)
            message = pmt::dict_add(message, *key, encoded(*field));
        ++key;
    });
    return message;
}

core::detection to_detection(const pmt::pmt_t& message)
{
    core::detection found;
    for (pmt::pmt_t rest = message; pmt::is_pair(rest); rest = pmt::cdr(rest)) {
        const pmt::pmt_t name = pmt::caar(rest);
        auto key = field_keys().begin();
        for_each_field(found, [&](auto, auto& field) {
            if (*key++ == name)
                decode(pmt::cdar(rest), field);
        });
    }
    return found;
}

} // namespace gr::clutter
