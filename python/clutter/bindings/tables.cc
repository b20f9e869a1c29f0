// SPDX-License-Identifier: GPL-3.0-or-later

#include "tables.h"

#include "core/support/require.h"

#include <gnuradio/clutter/detection_message.h>
#include <gnuradio/io_signature.h>

#include <cstring>

namespace gr::clutter::python {

namespace {

constexpr std::size_t text_bytes = 32;

template <class Value>
std::string type_of(const std::optional<Value>& /*field*/)
{
    return std::is_integral_v<Value>     ? "i8"
           : std::is_arithmetic_v<Value> ? "f8"
                                         : "S" + std::to_string(text_bytes);
}

template <class Value>
void pack(const std::optional<Value>& field, char* place)
{
    if constexpr (std::is_arithmetic_v<Value>) {
        const Value value = field.value_or(std::numeric_limits<Value>::quiet_NaN());
        std::memcpy(place, &value, sizeof value);
    } else if constexpr (std::is_same_v<Value, std::string>) {
        field.value_or("").copy(place, text_bytes);
    } else if (field) {
        field->to_text().copy(place, text_bytes);
    }
}

//! Keeps the messages of one sender. They skip the queue, as the logger's do.
class detection_sink final : public gr::block
{
public:
    explicit detection_sink(const std::vector<std::string>& columns)
        : gr::block("detection_sink",
                    gr::io_signature::make(0, 0, 0),
                    gr::io_signature::make(0, 0, 0)),
          table(columns)
    {
        message_port_register_in(d_port);
    }

    void post(pmt::pmt_t port, pmt::pmt_t message) override
    {
        if (port == d_port)
            table.append(to_detection(message));
        else
            gr::block::post(port, message);
    }

    detection_table table;

private:
    const pmt::pmt_t d_port = pmt::mp("detections");
};

} // namespace

detection_table::detection_table(const std::vector<std::string>& columns)
{
    const core::detection none;
    for (const std::string& column : columns) {
        std::size_t number = 0;
        for_each_field(none, [&](const char* name, const auto& field) {
            d_offsets.resize(std::max(d_offsets.size(), ++number));
            if (column != name)
                return;
            d_offsets[number - 1] = d_row_bytes;
            d_row_bytes +=
                py::dtype(d_types.emplace_back(name, type_of(field)).second).itemsize();
        });
        core::require(!d_types.empty() && d_types.back().first == column, "a column",
                      column, "a field of a detection");
    }
}

void detection_table::append(const core::detection& found)
{
    d_rows.resize(d_rows.size() + d_row_bytes);
    char* const row = d_rows.data() + d_rows.size() - d_row_bytes;
    auto next = d_offsets.begin();
    for_each_field(found, [&](const char*, const auto& field) {
        if (const auto offset = *next++)
            pack(field, row + *offset);
    });
}

py::array detection_table::records() const
{
    return py::array(py::dtype::from_args(py::cast(d_types)),
                     { d_rows.size() / d_row_bytes }, {}, d_rows.data());
}

void bind_tables(py::module_& module)
{
    py::class_<detection_sink, gr::block, gr::basic_block,
               std::shared_ptr<detection_sink>>(
        module, "detection_sink", "Keeps those columns of one block's detections.")
        .def(py::init(&gnuradio::make_block_sptr<detection_sink,
                                                 const std::vector<std::string>&>),
             "columns"_a)
        .def(
            "records", [](const detection_sink& sink) { return sink.table.records(); },
            "Only once the flowgraph has stopped.");
}

} // namespace gr::clutter::python
