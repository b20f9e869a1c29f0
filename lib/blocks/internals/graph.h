// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/block_detail.h>

#include <vector>

//! How the blocks of a started flowgraph are joined, and how they change a stream's pace.
namespace gr::clutter {

//! What each of the module's blocks tells the others, in place of its relative rate.
struct stream_timing {
    virtual ~stream_timing() = default;

    double outputs_per_input = 1;
    //! The most output items that the block owes for the input it has taken.
    double most_lag = 0;
    //! How far its last input is read ahead of its first.
    double lead = 0;
};

//! Output items for each input item; 1 if the block does not say.
double nominal_rate(const gr::block& block);

//! By port. One that a reconfiguration has left open is null.
std::vector<gr::buffer_sptr> inputs_of(const gr::block& block);

//! The members that GNU Radio keeps from a buffer's users. Hold its mutex.
struct buffer_insides : gr::buffer {
    static constexpr auto allocate = &buffer_insides::allocate_buffer;
    //! A tag is kept until the readers are so many items, and a buffer, past it.
    static constexpr auto tag_life = &buffer_insides::d_max_reader_delay;
};
struct reader_insides : gr::buffer_reader {
    static constexpr auto read_index = &reader_insides::d_read_index;
};

} // namespace gr::clutter
