// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/types.h>

#include <boost/random/gamma_distribution.hpp>
#include <boost/random/mersenne_twister.hpp>
#include <boost/random/normal_distribution.hpp>
#include <boost/random/uniform_01.hpp>

#include <cstdint>

namespace gr::clutter::core {

//! Seeded draws. Boost's distributions, unlike the standard's, are the same everywhere.
class random_source
{
public:
    explicit random_source(std::uint64_t seed) : d_engine(seed) {}

    //! Of unit power.
    template <class T>
    T gaussian()
    {
        if constexpr (is_complex<T>)
            return complex{ d_normal(d_engine), d_normal(d_engine) } * std::sqrt(0.5);
        else
            return d_normal(d_engine);
    }

    template <class T>
    matrix<T> gaussian_matrix(index rows, index cols)
    {
        matrix<T> draws(rows, cols);
        for (T& value : draws.reshaped())
            value = gaussian<T>();
        return draws;
    }

    double uniform(double least, double most)
    {
        return least + (most - least) * boost::random::uniform_01<>()(d_engine);
    }

    //! Gamma distributed with mean 1.
    double texture(double shape)
    {
        return boost::random::gamma_distribution<>(shape, 1 / shape)(d_engine);
    }

private:
    boost::random::mt19937_64 d_engine;
    boost::random::normal_distribution<> d_normal;
};

} // namespace gr::clutter::core
