// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/covariance.h>
#include <gnuradio/clutter/core/detection.h>
#include <gnuradio/clutter/core/geometry.h>
#include <gnuradio/clutter/core/status.h>

#include <string>
#include <vector>

namespace gr::clutter::array {

using namespace core;

enum class spectrum_method { music, capon, beam };

//! "music", "capon" or "beam".
CLUTTER_API spectrum_method spectrum_method_named(const std::string& name);

struct direction_options {
    spectrum_method method = spectrum_method::music;
    std::optional<index> num_sources; //!< Estimated for each covariance when empty.
};

struct CLUTTER_API bearing {
    index id;        //!< The nearest steering vector.
    double position; //!< `id`, interpolated along the azimuths.
    std::optional<double> azimuth;
    std::optional<double> elevation;
    double power; //!< At one element.
    double snr;   //!< Likewise.
    //! The share of its steering vector, apart from the other sources', that lies in the
    //! signal subspace.
    double fit;
    double least_fit; //!< What it had to reach.

    detection to_detection() const;
};

//! Finds the directions of the sources in a covariance. See docs/methods.md.
class CLUTTER_API direction_finder
{
public:
    /*!
     * \param angles The azimuth and elevation of each vector, on a line or a grid. If
     * empty, they are those of the steering's array, or unknown.
     */
    direction_finder(const steering_bank<complex>& steering,
                     const Eigen::Matrix2Xd& angles = {},
                     const direction_options& options = {});

    /*!
     * \param snapshots How many independent ones the covariance is worth.
     * \param spectrum  In dB under its peak; all `floor_db` if there is no estimate.
     */
    status_flags find(matrix_in<complex> covariance,
                      double snapshots,
                      Eigen::Ref<Eigen::VectorXf> spectrum);
    //! The steering vectors, as columns.
    const matrix<complex>& steering() const;
    //! Lets the next covariance owe nothing to those before it.
    void restart();
    //! Those of the latest covariance, strongest first.
    const std::vector<bearing>& bearings() const;

    static constexpr float floor_db = -100;

private:
    struct workspace;
    opaque<workspace> d_workspace;
};

//! The bearings in each window of `length` snapshots. The last may be shorter.
CLUTTER_API job_result find_directions(direction_finder& finder,
                                       matrix_in<complex> snapshots,
                                       index length,
                                       const covariance_options& options = {});

//! Those in each of some square covariances, side by side, that are worth `snapshots`.
CLUTTER_API job_result find_directions_in(direction_finder& finder,
                                          matrix_in<complex> covariances,
                                          double snapshots);

/*!
 * Gives the detections of one source, which may move, the same number.
 * \param windows Ascending: the window of each detection.
 * \param ids     Its steering vector.
 */
CLUTTER_API std::vector<index> follow_sources(matrix_in<complex> steering,
                                              const std::vector<index>& windows,
                                              const std::vector<index>& ids,
                                              const std::vector<double>& azimuths);

struct source_track {
    std::vector<index> detections;
    double azimuth_deg; //!< Their median, within a turn from `least_azimuth_deg` up.
};

/*!
 * The sources that last or are strong.
 * \param numbers What follow_sources() gave for detections in so many `windows`.
 */
CLUTTER_API std::vector<source_track> lasting_sources(const std::vector<index>& numbers,
                                                      const std::vector<double>& azimuths,
                                                      const std::vector<double>& snrs_db,
                                                      index windows,
                                                      double least_azimuth_deg);

} // namespace gr::clutter::array
