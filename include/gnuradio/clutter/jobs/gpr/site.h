// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/jobs/gpr.h>

//! From the lines of a ground-penetrating radar to a plan of the site.
namespace gr::clutter::gpr {

//! Metres east and north of an origin, on the WGS 84 ellipsoid. For a site of a few km.
class CLUTTER_API local_plane
{
public:
    //! Like all places in degrees here, it is a longitude and a latitude.
    explicit local_plane(const Eigen::Vector2d& origin);

    Eigen::Matrix2Xd to_metres(const Eigen::Matrix2Xd& degrees) const;
    Eigen::Matrix2Xd to_degrees(const Eigen::Matrix2Xd& metres) const;

private:
    Eigen::Array2d d_origin;
    Eigen::Array2d d_metres_per_degree;
};

/*!
 * The place of each of `count` traces, from the noisy places of a few. Wild fixes are
 * left out, and the rest smoothed. Throws std::invalid_argument unless they cover the
 * line. \param traces In ascending order.
 */
CLUTTER_API Eigen::Matrix2Xd
smooth_track(const Eigen::VectorXd& traces, const Eigen::Matrix2Xd& fixes, index count);

struct site_line {
    //! x and y of each column of `evidence`, in metres.
    Eigen::Matrix2Xd places;
    //! As in focus_image.
    Eigen::MatrixXf evidence;
    double row_ns = 0;
    //! The column of `evidence` and the travel time of each of the line's objects.
    Eigen::Matrix2Xd objects;
    Eigen::VectorXd significances; //!< Of each object.
};

//! Where a pipe or a bar passes under a line.
struct crossing {
    index feature = 0; //!< They count from 0, the most significant first.
    index line = 0;
    double column = 0; //!< Of the line's evidence.
    double time_ns = 0;
    //! The line's object there, or -1 where the line alone shows none.
    index object = -1;
    //! Of the whole feature: the logarithm to base 10 of its odds against clutter.
    double log_odds = 0;
};

/*!
 * Follows pipes and bars from line to line, however faint each crossing is. The result is
 * ordered by feature, and along each. Time and memory grow in proportion to the lines.
 */
CLUTTER_API std::vector<crossing> link_lines(const std::vector<site_line>& lines);

} // namespace gr::clutter::gpr
