// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/geometry.h>
#include <gnuradio/clutter/core/timestamp.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace gr::clutter::io {

//! Samples that follow on, with none lost and no retune among them.
struct recording_segment {
    std::int64_t first_sample = 0;  //!< Among those that are read.
    std::int64_t stored_sample = 0; //!< Its number in the file of channel 0.
    std::optional<double> frequency;
    //! Since 1970 or, in a recording that has gaps but no date, since its start.
    std::optional<core::timestamp> time;
    bool is_calibration = false;
};

//! Where the array's +x points from a sample on, in degrees.
struct aperture {
    std::int64_t stored_sample = 0;
    std::optional<double> azimuth; //!< Clockwise from north.
    double elevation = 0;
    double rotation = 0; //!< Right-handed, about +x.
};

struct recording_metadata {
    std::string format;
    std::string datatype; //!< As SigMF names it.
    std::string description;
    core::index channels = 1;
    std::int64_t samples = 0;
    std::optional<double> sample_rate;
    std::size_t captures = 1;
    //! What a file that was cut short holds of one more sample or frame.
    std::uint64_t partial_bytes = 0;
    std::vector<recording_segment> segments; //!< At least one, the first at sample 0.
    //! Each channel's number in the array, and its place. Empty if the files do not say.
    std::vector<core::index> elements;
    core::element_positions positions;
    std::vector<aperture> apertures;
    core::index array_elements = 0; //!< In the whole array; 0 if not known.
    std::vector<std::string> notes; //!< What was left out or shifted.

    bool is_complex() const { return datatype[0] == 'c'; }
};

struct recording_options {
    //! Takes each pair of a WAV file's channels for I and Q, even if it does not say so.
    bool iq = false;
    //! Reads SigMF's calibration segments too.
    bool calibration = false;
};

//! A box on a spectrogram.
struct annotation {
    std::int64_t stored_sample = 0;
    std::int64_t samples = 1;
    //! In cycles per sample.
    double lower_edge = -0.5;
    double upper_edge = 0.5;
    std::string label;
    std::string comment;
};

//! Reads samples on demand. A file that cannot be read throws std::invalid_argument.
class CLUTTER_API recording_reader
{
public:
    virtual ~recording_reader() = default;

    virtual const recording_metadata& metadata() const = 0;

    /*!
     * Reads `count` samples of every channel; a complex value is two floats. Integers are
     * scaled to the range from -1 to 1.
     */
    virtual void read(std::int64_t first, std::int64_t count, float* values) = 0;

    /*!
     * Writes `stem`.sigmf-meta: the SigMF metadata of channel 0's file, with these
     * annotations beside its own. `stem`.sigmf-data becomes a link to its samples, or a
     * copy if they are in an archive.
     */
    virtual void write_annotated(const std::filesystem::path& stem,
                                 const std::vector<annotation>& annotations) const = 0;
};

/*!
 * Opens SigMF (either file of a pair, their name without the extension, an archive or a
 * collection), WAV, KrakenSDR's frames or bare samples, by the name's extension.
 *
 * \param paths One recording, or a file for each antenna. Those are put in the order of
 * their elements and aligned in time, and only what they all hold is read.
 */
CLUTTER_API std::unique_ptr<recording_reader>
open_recording(const std::vector<std::filesystem::path>& paths,
               const recording_options& options = {});

} // namespace gr::clutter::io
