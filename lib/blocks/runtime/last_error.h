// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/logger.h>

#include <exception>
#include <mutex>
#include <string>

namespace gr::clutter {

//! Why a block ended its stream early. Its own thread writes it, and any may read it.
class last_error
{
public:
    void record(const std::exception& failure, gr::logger& log)
    {
        const std::lock_guard guard(d_mutex);
        d_text = failure.what();
        log.error("{}", d_text);
    }

    std::string text() const
    {
        const std::lock_guard guard(d_mutex);
        return d_text;
    }

private:
    mutable std::mutex d_mutex;
    std::string d_text;
};

} // namespace gr::clutter
