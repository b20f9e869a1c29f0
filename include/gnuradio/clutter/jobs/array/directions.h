// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/covariance_stream.h>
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
    //! Averages each covariance with its conjugate between opposite elements, which parts
    //! a source from one echo. The array must be symmetric about its centre.
    bool forward_backward = false;
};

//! What an array has measured of one source.
struct wavefront {
    Eigen::VectorXcd vector; //!< Of unit length, and 0 on channels that do not work.
    //! The reciprocal of the variance that noise gives it in each complex dimension.
    double weight;
    //! How many times larger its errors are than it shows. Other sources hide some.
    double dilution = 1;
    double power = 0; //!< At one element.
    double snr = 0;   //!< Likewise.
};

struct CLUTTER_API bearing {
    index id;        //!< The nearest steering vector.
    double position; //!< `id`, interpolated along the azimuths.
    //! Empty if the angles are not known, or if the source fits no direction.
    std::optional<double> azimuth;
    std::optional<double> elevation;
    std::optional<double> azimuth_sigma;
    std::optional<double> echo_azimuth;
    std::optional<double> echo_db;
    std::string cause; //!< The likely fault of the receiver, or empty.
    bool has_direction = true;
    double power; //!< At one element.
    double snr;   //!< Likewise.
    //! The share of its steering vector, apart from the other sources', that lies in the
    //! signal subspace.
    double fit;
    double least_fit; //!< What it had to reach.

    detection to_detection() const;
};

//! Finds the directions of the sources in a covariance. See docs/array-methods.md.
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
     * \param snapshots The covariance's effective sample size.
     * \param spectrum  In dB under its peak; all `floor_db` if there is no estimate.
     * \param centred   That of the same window, if it holds a constant. It is searched
     *                  instead, unless the constant is a plane wave.
     */
    status_flags find(matrix_in<complex> covariance,
                      double snapshots,
                      Eigen::Ref<Eigen::VectorXf> spectrum,
                      const centred_covariance<complex>* centred = nullptr);
    /*!
     * Finds the sources' own vectors instead of their bearings, and no spectrum.
     * \param noise Each channel's, up to a factor, if that is known.
     */
    void part(matrix_in<complex> covariance,
              double snapshots,
              const Eigen::ArrayXd& noise = {});
    //! Those of the latest part(), strongest first.
    const std::vector<wavefront>& wavefronts() const;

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

//! Those in each of some square covariances, side by side, from so many independent
//! `snapshots` each.
CLUTTER_API job_result find_directions_in(direction_finder& finder,
                                          matrix_in<complex> covariances,
                                          double snapshots);

/*!
 * Gives the detections of one source, which may move, the same number.
 * \param windows  Ascending: the window of each detection.
 * \param azimuths NaN for one that fits no direction.
 */
CLUTTER_API std::vector<index> follow_sources(const std::vector<index>& windows,
                                              const std::vector<double>& azimuths,
                                              const std::vector<double>& sigmas);

struct source_track {
    index number;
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
