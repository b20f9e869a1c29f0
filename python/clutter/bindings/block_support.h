// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "conversions.h"
#include <gnuradio/clutter/snapshot_processor.h>
#include <gnuradio/sync_block.h>

//! What the bindings of blocks share.
namespace gr::clutter::python {

using py::handle;
using without_gil = py::call_guard<py::gil_scoped_release>;

template <class Block>
using block_class = py::class_<Block, snapshot_processor, std::shared_ptr<Block>>;

template <class Block>
using source_class =
    py::class_<Block, gr::sync_block, gr::block, gr::basic_block, std::shared_ptr<Block>>;

inline input_options to_input_options(bool streams, handle snapshot_rate)
{
    return { streams, to_number("snapshot_rate", snapshot_rate) };
}

//! A setter that converts its argument, then lets other Python threads run as it waits.
template <class Block, class Value, class Convert>
auto setter(void (Block::*set)(Value), Convert convert)
{
    return [=](Block& block, handle value) {
        const auto converted = convert(value);
        const py::gil_scoped_release release;
        (block.*set)(converted);
    };
}

//! A getter that lets other Python threads run as it waits.
template <class Block, class Value, class Convert>
auto getter(Value (Block::*get)() const, Convert convert)
{
    return [=](const Block& block) {
        const auto value = [&] {
            const py::gil_scoped_release release;
            return (block.*get)();
        };
        return convert(value());
    };
}

} // namespace gr::clutter::python
