// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/types.h>
#include <gnuradio/sync_block.h>

#include <string>

namespace gr::clutter {

//! Plays one channel of a ground-penetrating radar survey, a vector of floats per trace.
class CLUTTER_API survey_source : public gr::sync_block
{
public:
    using sptr = std::shared_ptr<survey_source>;

    //! \param path A DZT, RD3, RD7, DT1 or SEG-Y file, or its side file.
    static sptr
    make(const std::string& path, core::index channel = 0, bool repeat = false);

    //! Why the stream ended early. Usually empty.
    virtual std::string error() const = 0;

protected:
    using gr::sync_block::sync_block;
};

} // namespace gr::clutter
