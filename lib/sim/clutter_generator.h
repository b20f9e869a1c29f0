// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/support/random.h"
#include "sim/scene_settings.h"

#include <boost/math/constants/constants.hpp>

namespace gr::clutter::sim {

using boost::math::double_constants::two_pi;

//! Compound-Gaussian clutter: speckle that forgets its past at one rate, times a texture.
class clutter_generator
{
public:
    /*!
     * \param correlation Of the speckle, from one value to the next.
     * \param frequency   Its centre, in cycles a value. `frequency_name` is for errors.
     * \param shape       Of the Gamma texture; small is spiky, and 0 is none.
     */
    clutter_generator(double db,
                      double shape,
                      double correlation,
                      double frequency = 0,
                      const char* frequency_name = "")
        : d_amplitude(amplitude_of("clutter_db", db)),
          d_shape(shape),
          d_carry(correlation * std::polar(1.0, two_pi * frequency)),
          d_innovation(std::sqrt(1 - correlation * correlation))
    {
        require(shape == 0 || (shape >= 1e-6 && shape <= 1e12), "clutter_shape", shape,
                "from 1e-6 to 1e12, or 0 for Gaussian");
        require(std::abs(correlation) <= 1, "clutter_correlation", correlation,
                "from -1 to 1");
        require(std::isfinite(frequency), frequency_name, frequency, "finite");
    }

    //! What a cell's speckle is multiplied by.
    double draw_amplitude(random_source& random) const
    {
        return d_amplitude * std::sqrt(d_shape > 0 ? random.texture(d_shape) : 1);
    }

    //! The speckle that follows `last`, from a fresh Gaussian value. Both have unit
    //! power.
    complex next_speckle(complex last, complex fresh) const
    {
        return d_carry * last + d_innovation * fresh;
    }

private:
    double d_amplitude;
    double d_shape;
    complex d_carry;
    double d_innovation;
};

} // namespace gr::clutter::sim
