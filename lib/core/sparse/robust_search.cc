// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/sparse/robust_search.h"

#include "core/sparse/constants.h"

namespace gr::clutter::core {

namespace {

constexpr int most_passes = 3;

bool same_support(const sparse_fit& a, const sparse_fit& b)
{
    return std::is_permutation(a.atoms.begin(), a.atoms.end(), b.atoms.begin(),
                               b.atoms.end());
}

} // namespace

template <class T>
void robust_search<T>::restart(const planar_matrix& sample)
{
    const working_model<T>& model = d_frame->model();
    const double stated = double(d_frame->parts() * d_frame->count());
    const double least = 2 * double(model.parameters() + 1) / double(model.dim());
    double effective = d_profile.effective_snapshots;
    // The error of an estimated noise shape adds to that of the frame's powers.
    if (const double known = d_frame->stated_model().noise_snapshots; known > 0) {
        const auto dim = double(model.dim());
        effective =
            1 / (1 / effective + 1 / std::max(1.0, known * dim / (dim + 2) - dim));
    }
    const double dof = std::min(stated, std::max(least, d_frame->parts() * effective));
    if (!d_test || d_test->dof != dof)
        d_test.emplace(d_pfa, dof);
    d_search.start(model, sample, *d_test, d_frame->parts());
}

template <class T>
void robust_search<T>::begin(sparse_frame<T>& frame, double pfa)
{
    if (pfa != d_pfa)
        d_test.reset();
    d_frame = &frame;
    d_pfa = pfa;
    d_profile.set_regular(frame.count());
    adopt(d_profile);
}

template <class T>
sparse_fit robust_search<T>::run_plain(sparse_frame<T>& frame, double pfa)
{
    begin(frame, pfa);
    return d_search.best_support(frame.model().dim());
}

template <class T>
sparse_fit robust_search<T>::run(sparse_frame<T>& frame, double pfa)
{
    begin(frame, pfa);
    // The pilot leaves half of the dimensions to show what the noise is like.
    const index dim = frame.model().dim();
    sparse_fit fit = d_search.best_support(dim / 2);
    for (int pass = 0; pass < most_passes; ++pass) {
        const noise_profile& profile = profile_residual(fit);
        const bool regular = profile.effective_snapshots == double(frame.count()) &&
                             profile.power_gain == 1;
        if (pass == 0 && regular && !d_search.met_limit())
            break;
        const bool is_crowded = pass == 0 && d_search.met_limit();
        adopt(profile);
        // A search without the limit would only fill every dimension with more leakage.
        if (is_crowded && is_leaking(fit))
            return without_leakage();
        if (is_crowded)
            look_past_the_pilot(fit);
        const sparse_fit previous = std::exchange(fit, d_search.best_support(dim));
        // A fit of nearly every dimension leaves too little residual to learn from.
        if (same_support(fit, previous) || fit.size() >= dim - dim / 4)
            break;
    }
    return is_leaking(fit) ? without_leakage() : fit;
}

template <class T>
void robust_search<T>::adopt(const noise_profile& profile)
{
    d_profile = profile;
    d_frame->sample_covariance(d_profile.weights, d_sample);
    restart(d_sample);
}

// Tones that the pilot had no room for pass for correlated noise. Unlike such noise, they
// leave far less behind once they have atoms too.
template <class T>
void robust_search<T>::look_past_the_pilot(const sparse_fit& pilot)
{
    const working_model<T>& model = d_frame->model();
    const double wanted = 2 * d_profile.effective_snapshots;
    const index limit =
        std::min(model.dim(), d_frame->parts() * d_frame->count() / 4) - 2;
    const auto level = [&](const sparse_fit& fit) {
        return std::real(model.background(fit.background).trace());
    };
    sparse_fit larger = pilot;
    for (index size = pilot.size(); size < limit && wanted < double(d_frame->count());
         ++size) {
        larger = d_search.grown(larger);
        if (level(larger) * chosen::least_drop > level(pilot))
            continue;
        if (const noise_profile& profile = profile_residual(larger);
            profile.effective_snapshots > wanted)
            return adopt(profile);
    }
}

template <class T>
const noise_profile& robust_search<T>::profile_residual(const sparse_fit& fit)
{
    d_geometry.assign(d_frame->model(), fit);
    d_geometry.whitener.whiten(d_frame->snapshots(), d_residual);
    d_geometry.split(d_residual, d_signal);

    // Within the atoms' span a snapshot counts by its distance under the whole fit.
    simd::multiply(d_geometry.span.rows(), d_geometry.sources, d_sources);
    load_adjoint(d_sources, d_source_rows);
    simd::gram(d_source_rows, d_factor);
    d_factor.add_to_diagonal(1);
    if (simd::cholesky(d_factor))
        simd::solve_adjoint(d_factor, d_signal, d_signal);
    simd::column_dots(d_signal, d_signal, d_energies);
    return d_profiler.measure(d_residual, d_residual.rows() - d_signal.rows(), d_energies,
                              d_frame->parts(), d_pfa);
}

template <class T>
index robust_search<T>::most_leaking_atoms() const
{
    return std::min(d_search.most_atoms(), d_frame->count() - 2);
}

template <class T>
bool robust_search<T>::is_leaking(const sparse_fit& fit)
{
    if (fit.size() < 2 || most_leaking_atoms() < 1)
        return false;
    d_leakage.measure(d_frame->model(), fit, d_sample);
    return d_leakage.is_suspected(d_test->dof, d_frame->parts());
}

// Grows the support afresh, taking out each source's leakage before it can pass for one.
template <class T>
sparse_fit robust_search<T>::without_leakage()
{
    const working_model<T>& model = d_frame->model();
    const index most_atoms = most_leaking_atoms();
    sparse_fit grown = d_search.background_only();
    while (grown.size() < most_atoms) {
        const sparse_fit larger = d_search.grown(grown);
        if (!(grown.cost - larger.cost > d_search.price(grown.size())))
            break;
        d_leakage.measure(model, larger, d_sample);
        d_cleaned.assign(d_sample);
        if (d_leakage.is_small())
            d_leakage.clean(model, larger, d_cleaned);
        restart(d_cleaned);
        const index size = grown.size();
        grown = d_search.refitted(larger);
        if (grown.size() <= size)
            break;
    }
    return d_search.best_support(model.dim());
}

template class robust_search<double>;
template class robust_search<complex>;

} // namespace gr::clutter::core
