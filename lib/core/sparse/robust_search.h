// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/sparse/frame.h"
#include "core/sparse/noise_profile.h"
#include "core/sparse/search.h"

namespace gr::clutter::core {

/*!
 * The search, repeated on what its residual shows: noise that is spiky or correlated in
 * time, and the leakage of strong sources through an array that differs from its model.
 * See docs/methods.md.
 */
template <class T>
class robust_search
{
public:
    sparse_fit run(sparse_frame<T>& frame, double pfa);
    //! One search, which takes the model at its word.
    sparse_fit run_plain(sparse_frame<T>& frame, double pfa);

    //! The search that gave the answer.
    const sparse_search<T>& plain() const { return d_search; }
    //! That of the weighted snapshots, leakage and all.
    const matrix<T>& measured_sample() const { return d_sample; }
    //! The true background over the fitted one, which is that of weighted snapshots.
    double background_gain() const { return d_profile.power_gain; }

private:
    void begin(sparse_frame<T>& frame, double pfa);
    void restart(const matrix<T>& sample);
    noise_profile profile_residual(const sparse_fit& fit);
    sparse_fit without_leakage(const sparse_fit& fit);

    sparse_frame<T>* d_frame = nullptr;
    double d_pfa = 0;
    noise_profile d_profile{};
    matrix<T> d_sample;
    std::optional<power_test> d_test;
    sparse_search<T> d_search;

    definite_matrix<T> d_whitener;
    planar_matrix d_operand;
    planar_matrix d_transformed;
    planar_matrix d_energies;
};

} // namespace gr::clutter::core
