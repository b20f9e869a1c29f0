// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/detect/training_span.h"
#include "jobs/gpr/image.h"
#include "jobs/gpr/rays.h"

/*!
 * The echo of a buried cylinder: amplitude * gain(column) * pulse(t - time(column)).
 *
 * Times are in periods from the top of a section, and lengths in wavelengths in air.
 */
namespace gr::clutter::gpr {

using cfloat = std::complex<float>;

//! What the echoes of a section share.
struct setting {
    static constexpr double usual_fading = 1;

    ray_geometry rays;
    double step = 0; //!< From one column to the next.
    //! The direct wave's crest, less rays.direct_lag(), is time zero unless that is
    //! given.
    double crest = 0;
    bool is_zero_given = false;
    //! The share of the direct wave that the fit of the crest and the height left.
    double direct_misfit = 0;
    //! Whether the antennas have a line source's pattern, or radiate evenly.
    bool has_pattern = true;
    double fading = usual_fading; //!< That of most echoes.

    double time_zero() const { return crest - (is_zero_given ? 0 : rays.direct_lag()); }
    setting with_refraction(double refraction) const
    {
        setting changed = *this;
        changed.rays.refraction = refraction;
        return changed;
    }
    //! How many columns a wavelength in the ground spans.
    double wavelength() const { return 1 / (rays.refraction * step); }
};

struct cylinder {
    static constexpr double usual_radius = 0.1;

    double column = 0;
    double apex = 0;              //!< The time of its echo there.
    double radius = usual_radius; //!< In wavelengths in the ground.
    //! The power of the range by which the limbs fade, beyond a line source's spreading.
    //! It stands for the ground's loss, a narrower beam and a gain in the recording.
    double fading = setting::usual_fading;

    double axis_depth(const setting& ground) const;
    //! The columns over which the limbs fall by `moveout` periods, or fade away.
    span aperture(const setting& ground, double moveout, index columns) const;
};

//! Whether two apexes are within one resolution cell.
bool is_same_place(const cylinder& one, const cylinder& other, const setting& ground);

struct curve {
    span columns;
    Eigen::ArrayXf times;
    Eigen::ArrayXcf gains; //!< Of size 1 and phase 0 at the apex.
};

curve curve_of(const cylinder& body, const setting& ground, span columns);

} // namespace gr::clutter::gpr
