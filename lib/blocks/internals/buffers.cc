// SPDX-License-Identifier: GPL-3.0-or-later

#include "blocks/internals/buffers.h"

#include <cmath>
#include <set>

namespace gr::clutter {

namespace {

constexpr long most_added_bytes = 256 << 20;

//! For each buffer behind a block, its items for each output item of that block.
using rate_map = std::map<gr::buffer_sptr, double>;

void map_downstream(const gr::block& block, double rate, rate_map& rates)
{
    for (int port = 0; port < block.detail()->noutputs(); ++port) {
        const gr::buffer_sptr buffer = block.detail()->output(port);
        if (!buffer || rates[buffer] >= rate)
            continue;
        rates[buffer] = rate;
        for (std::size_t i = 0; i < buffer->nreaders(); ++i) {
            const gr::block_sptr reader = buffer->reader(i)->link();
            map_downstream(*reader, rate * nominal_rate(*reader), rates);
        }
    }
}

void gather_upstream(const gr::buffer_sptr& buffer, std::set<gr::block_sptr>& writers)
{
    if (buffer && writers.insert(buffer->link()).second) {
        for (const gr::buffer_sptr& input : inputs_of(*buffer->link()))
            gather_upstream(input, writers);
    }
}

bool share_a_source(const gr::buffer_sptr& one, const gr::buffer_sptr& other)
{
    std::set<gr::block_sptr> first;
    std::set<gr::block_sptr> second;
    gather_upstream(one, first);
    gather_upstream(other, second);
    return std::any_of(first.begin(), first.end(),
                       [&](const auto& writer) { return second.count(writer) > 0; });
}

// GNU Radio lets a block size only the buffers next to it. This one may be anywhere, so
// it is mapped anew, with the zeros of its readers' histories at the new end.
bool grow(gr::buffer& buffer, long items)
{
    if (buffer.get_mapping_type() != gr::buffer_mapping_type::double_mapped)
        return false;
    const unsigned before = buffer.bufsize();
    const bool has_grown = (buffer.*buffer_insides::allocate)(int(before + items));
    if (!has_grown && !(buffer.*buffer_insides::allocate)(int(before)))
        throw std::bad_alloc();
    for (std::size_t i = 0; i < buffer.nreaders(); ++i) {
        unsigned& next = buffer.reader(i)->*reader_insides::read_index;
        if (next > 0)
            next += buffer.bufsize() - before;
    }
    return has_grown;
}

} // namespace

void ask_for_roomy_outputs(gr::block& block, long most_items, long most_bytes)
{
    const auto outputs = block.output_signature();
    for (int port = 0; port < outputs->max_streams(); ++port) {
        long count = most_items;
        while (count > 4 && count * outputs->sizeof_stream_item(port) > most_bytes)
            count /= 2;
        block.set_min_output_buffer(port, count);
    }
}

// Each call wakes a thread for every stream, which costs more than the work on the
// contents of a default buffer.
void ask_for_roomy_buffers(gr::block& block)
{
    constexpr long roomy_items = 1 << 16;
    constexpr long most_bytes = 1 << 19;
    // GNU Radio sizes the buffers upstream by this rate, and has no other use for it.
    block.set_relative_rate(1, roomy_items / 2);
    ask_for_roomy_outputs(block, roomy_items, most_bytes);
}

void lag_room::make()
{
    d_bearable_lag = std::numeric_limits<double>::infinity();
    rate_map late;
    if (d_timing.most_lag > 0)
        map_downstream(d_block, 1, late);
    for (const auto& [buffer, rate] : late) {
        for (std::size_t i = 0; i < buffer->nreaders(); ++i) {
            for (const gr::buffer_sptr& other : inputs_of(*buffer->reader(i)->link())) {
                if (other && late.count(other) == 0)
                    widen(other, d_timing.most_lag * rate, rate);
            }
        }
    }
    if (d_timing.lead > 0) {
        const auto inputs = inputs_of(d_block);
        for (std::size_t port = 0; port < inputs.size() / 2; ++port)
            widen(inputs[port], d_timing.lead, 1);
    }
}

void lag_room::widen(const gr::buffer_sptr& buffer, double items, double items_per_output)
{
    const gr::thread::scoped_lock guard(*buffer->mutex());
    const long most = most_added_bytes / long(buffer->get_sizeof_item());
    const auto wanted = long(std::min(std::ceil(items), double(most)));
    long& added = d_added[buffer];
    if (wanted > added && grow(*buffer, wanted - added))
        added = wanted;

    // Half of a buffer that the user has sized is left to the blocks' own needs.
    const auto room = double(std::max(added, (long(buffer->bufsize()) - added) / 2));
    if (room < items && room / items_per_output < d_bearable_lag &&
        share_a_source(buffer, inputs_of(d_block).back())) {
        d_bearable_lag = room / items_per_output;
        d_remedy = "the output lags by more than the buffer of " +
                   buffer->link()->alias() +
                   " can hold, whose stream meets it, so the flowgraph would hang: "
                   "shorten the window, or set that block's minimum output buffer to " +
                   std::to_string(2 * std::llround(items)) + " items";
    }
}

void lag_room::check() const
{
    if (std::isinf(d_bearable_lag))
        return;
    const std::uint64_t taken = std::max(
        d_block.nitems_read(0), d_block.nitems_read(d_block.detail()->ninputs() - 1));
    if (double(taken) * d_timing.outputs_per_input - double(d_block.nitems_written(0)) >=
        d_bearable_lag)
        throw std::runtime_error(d_remedy);
}

} // namespace gr::clutter
