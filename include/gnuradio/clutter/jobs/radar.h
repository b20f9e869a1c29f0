// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/anmf.h>
#include <gnuradio/clutter/core/detection.h>
#include <gnuradio/clutter/core/geometry.h>

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

namespace gr::clutter::radar {

using namespace core;

/*!
 * The size of a burst, or coherent processing interval.
 *
 * Its snapshots are range cells. Each holds every channel of the first pulse, then every
 * channel of the second, and so on.
 */
struct CLUTTER_API burst_shape {
    static constexpr index most_pulses = 4096;
    static constexpr index most_channels = 128;
    static constexpr index most_dim = 32768;      //!< Pulses times channels.
    static constexpr index most_values = 1 << 25; //!< Those times the cells.

    index pulses = 0;
    index cells = 0;
    index channels = 1;

    index dim() const { return pulses * channels; }
    //! The most pulses that the limits allow beside these cells and channels.
    index pulse_limit() const;
    //! Throws std::invalid_argument for a size past the limits.
    void check() const;
};

//! Pulse compression. The waveform is given unit energy, so that noise keeps its power.
class CLUTTER_API matched_filter
{
public:
    //! An empty waveform passes the samples as they are.
    matched_filter(const Eigen::VectorXcd& waveform, index cells);

    //! The samples that a pulse takes: the cells, plus the waveform's length less one.
    index window() const { return d_window; }
    /*!
     * Cell k is the correlation of the waveform with the samples from k on. One that is
     * not finite counts as 0, or it would spoil many cells.
     * \param samples Channels x window().
     */
    void compress(matrix_in<complex> samples, matrix_out<complex> cells);

private:
    index d_window;
    struct workspace;
    opaque<workspace> d_workspace;
};

//! Where the channels' antennas stand. Without positions: a line, half a wave apart.
struct radar_array {
    element_positions positions; //!< In metres.
    std::optional<double> frequency;
    //! The least and greatest azimuth to search. By default, all that can be told apart.
    std::optional<std::array<double, 2>> sector_deg;
};

//! How a burst is searched. What is left empty is chosen from its shape and its samples.
struct radar_plan {
    std::optional<index> num_training;
    std::optional<index> guard; //!< Cells on each side that are left out of the training.
    std::optional<index> refit_interval; //!< Cells that share one fit.
    std::optional<index> band;           //!< Doppler bins that are adapted together.
};

struct radar_options {
    //! Here a test is one range cell, in one Doppler bin and one beam. The method is
    //! always anmf.
    anmf_options anmf;
    radar_plan plan;
    radar_array array;
    //! What the cells were compressed with, if it is known. It tells their sidelobes.
    Eigen::VectorXcd waveform;
    //! Whether the thresholds are corrected by what the bursts show of their true rate.
    bool calibrate = true;
};

struct radar_target {
    index cell = 0;
    index bin = 0;      //!< Its row in the maps.
    double doppler = 0; //!< In cycles per pulse, from -0.5 to 0.5.
    std::optional<double> azimuth_deg;
    double statistic = 0;
    double threshold = 1;
    double power = 0; //!< In one sample of one channel.
};

//! Whether chance would hardly give such a target once in so many tests at this Pfa.
CLUTTER_API bool
is_clear_of_chance(double statistic, double threshold, double pfa, double tests);

//! The maps are Doppler bins x cells. Row r is at (r - pulses / 2) / pulses cycles.
struct radar_picture {
    //! Of the steering vector in each bin that comes nearest to its threshold.
    matrix<double> statistics;
    matrix<double> thresholds;
    //! A plain Hann-windowed spectrum in dB, averaged over the channels.
    matrix<double> powers_db;
    std::vector<radar_target> targets; //!< By falling statistic.
    status_flags status = status::ok;
    index bad_cells = 0;
    double tests = 0; //!< Cells that were tested, times Doppler bins, times beams.
    radar_plan plan;  //!< What was used.
};

/*!
 * Finds the targets in a burst: the ANMF over Doppler and azimuth, trained on range cells
 * to both sides of a guard, with neighbouring hits merged. See docs/radar.md.
 */
class CLUTTER_API range_doppler_detector
{
public:
    range_doppler_detector(const burst_shape& shape, const radar_options& options);

    //! \param burst dim x cells; fewer cells than usual are accepted too.
    void search(matrix_in<complex> burst, radar_picture& picture);

    void set_pfa(double pfa);
    void forget_calibration();

private:
    struct workspace;
    opaque<workspace> d_workspace;
};

//! What turns cells and cycles per pulse into physical units, as far as it is known.
struct CLUTTER_API radar_units {
    std::optional<double> prf;
    std::optional<double> frequency;
    std::optional<double> sample_rate; //!< Range cells a second.
    double first_range_m = 0;          //!< Of cell 0.

    //! Checks these units, and gives the array their frequency.
    radar_options tune(radar_options options) const;

    //! Without a PRF, Doppler is in cycles per pulse. A target that approaches has a
    //! positive velocity.
    detection describe(const radar_target& target, index frame) const;
};

/*!
 * Searches each whole burst of a recording.
 * \param samples Channels x samples, a pulse after the other. With a waveform in the
 *                options, each pulse is compressed, and takes matched_filter::window().
 */
CLUTTER_API job_result find_targets(matrix_in<complex> samples,
                                    const burst_shape& shape,
                                    const radar_options& options = {},
                                    const radar_units& units = {});

} // namespace gr::clutter::radar
