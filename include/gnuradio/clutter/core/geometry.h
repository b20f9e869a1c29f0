// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/types.h>

#include <optional>
#include <string>

/*!
 * Antenna arrays. Azimuth is in degrees, anticlockwise from +x, and elevation in degrees
 * towards +z. An element at r sees a plane wave from the unit direction u with the phase
 * exp(+2 pi j r.u / wavelength).
 */
namespace gr::clutter::core {

constexpr double speed_of_light = 299792458;

//! x, y and z of each element, as columns.
using element_positions = Eigen::Matrix3Xd;

//! From the origin along +y, so that broadside is azimuth 0.
CLUTTER_API element_positions line_positions(index elements, double spacing);
//! From +x anticlockwise, or clockwise on request.
CLUTTER_API element_positions circle_positions(index elements,
                                               double radius,
                                               bool clockwise = false);

//! The azimuth, from -90 to 90, that elements on one line face; none for other arrays.
CLUTTER_API std::optional<double> broadside_of(const element_positions& positions);

//! An array, and the directions that it looks in.
struct CLUTTER_API array_view {
    element_positions positions; //!< In metres.
    double frequency = speed_of_light;
    //! The azimuth and elevation of each direction, as columns.
    Eigen::Matrix2Xd directions;
    //! If set, azimuths are compass bearings, and this is the one of +x.
    std::optional<double> heading;
    //! Whether a block replaces `frequency` by its stream's `rx_freq`.
    bool follows_rx_freq = false;

    //! A steering vector for each direction. Throws if a setting is bad.
    matrix<complex> plane_waves() const;

    /*!
     * Says so if the array cannot tell two azimuths in the range of the directions apart,
     * because of a grating lobe or of the mirror image behind a line.
     */
    std::optional<std::string> ambiguity() const;
};

//! Steering vectors or atoms as columns and, if it is known, the array behind them.
template <class T>
struct steering_bank {
    steering_bank() = default;
    template <class Derived>
    steering_bank(const Eigen::MatrixBase<Derived>& columns,
                  std::optional<array_view> source = std::nullopt)
        : vectors(columns),
          view(std::move(source))
    {
    }

    //! Returns whether the vectors changed. Any gains of the elements in them are kept.
    bool retune(std::optional<double> frequency)
    {
        if constexpr (is_complex<T>) {
            if (view && view->follows_rx_freq && frequency > 0.0 &&
                frequency != view->frequency) {
                vectors.array() *= view->plane_waves().array().conjugate();
                view->frequency = *frequency;
                vectors.array() *= view->plane_waves().array();
                return true;
            }
        }
        return false;
    }

    matrix<T> vectors;
    std::optional<array_view> view;
};

} // namespace gr::clutter::core
