// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/sparse/frame.h"
#include "core/sparse/leakage.h"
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
    sparse_search<T>& plain() { return d_search; }
    //! That of the weighted snapshots, leakage and all.
    const planar_matrix& measured_sample() const { return d_sample; }
    //! The true background over the fitted one, which is that of weighted snapshots.
    double background_gain() const { return d_profile.power_gain; }

private:
    void begin(sparse_frame<T>& frame, double pfa);
    void restart(const planar_matrix& sample);
    const noise_profile& profile_residual(const sparse_fit& fit);
    void adopt(const noise_profile& profile);
    void look_past_the_pilot(const sparse_fit& pilot);
    index most_leaking_atoms() const;
    bool is_leaking(const sparse_fit& fit);
    sparse_fit without_leakage();

    sparse_frame<T>* d_frame = nullptr;
    double d_pfa = 0;
    noise_profile d_profile{};
    planar_matrix d_sample;
    std::optional<power_test> d_test;
    sparse_search<T> d_search;

    noise_profiler d_profiler;
    fit_geometry<T> d_geometry;
    leakage<T> d_leakage;
    planar_matrix d_residual;
    planar_matrix d_signal;
    planar_matrix d_sources;
    planar_matrix d_source_rows;
    planar_matrix d_factor;
    planar_matrix d_energies;
    planar_matrix d_cleaned;
};

} // namespace gr::clutter::core
