// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/io/survey.h>
#include <gnuradio/clutter/survey_source.h>

#include "blocks/runtime/last_error.h"

namespace gr::clutter {

namespace {

class survey_block final : public survey_source
{
public:
    survey_block(std::unique_ptr<io::survey_reader> reader, bool repeat)
        : survey_source("survey_source",
                        gr::io_signature::make(0, 0, 0),
                        gr::io_signature::make(
                            1, 1, int(reader->metadata().samples * sizeof(float)))),
          d_reader(std::move(reader)),
          d_repeat(repeat)
    {
    }

    std::string error() const override { return d_error.text(); }

    int work(int noutput_items,
             gr_vector_const_void_star&,
             gr_vector_void_star& outputs) override
    {
        const io::survey_metadata& metadata = d_reader->metadata();
        if (d_repeat && d_next == metadata.traces)
            d_next = 0;
        auto* traces = static_cast<float*>(outputs[0]);
        int count = 0;
        try {
            for (; count < noutput_items && d_next < metadata.traces; ++count, ++d_next)
                d_reader->read(d_next, traces + count * metadata.samples);
        } catch (const std::exception& failure) {
            // The traces before the failure go out first; the next call meets it again.
            if (count == 0)
                d_error.record(failure, *d_logger);
        }
        return count > 0 ? count : int(WORK_DONE);
    }

private:
    const std::unique_ptr<io::survey_reader> d_reader;
    const bool d_repeat;
    core::index d_next = 0;
    last_error d_error;
};

} // namespace

survey_source::sptr
survey_source::make(const std::string& path, core::index channel, bool repeat)
{
    return gnuradio::make_block_sptr<survey_block>(io::open_survey(path, channel),
                                                   repeat);
}

} // namespace gr::clutter
