// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/tyler/training_set.h"

#include "core/screen/data_span.h"
#include "core/screen/usable_snapshots.h"
#include "core/support/dense.h"

#include <numeric>

namespace gr::clutter::core {

namespace {

//! The matrix that rebuilds every row of `data` from the kept row that it repeats.
template <class T>
matrix<T> copying_matrix(const matrix<T>& data, const std::vector<index>& kept)
{
    const matrix<T> originals = data(kept, Eigen::all);
    const Eigen::VectorXd lengths = originals.rowwise().norm();
    const matrix<T> projections =
        product(data, originals.adjoint()) * lengths.cwiseInverse().asDiagonal();
    matrix<T> copying = matrix<T>::Zero(data.rows(), originals.rows());
    for (index row = 0; row < data.rows(); ++row) {
        index original = 0;
        projections.row(row).cwiseAbs2().maxCoeff(&original);
        copying(row, original) = projections(row, original) / lengths[original];
    }
    return copying;
}

} // namespace

template <class T>
void training_set::assign(matrix_in<T> snapshots)
{
    d_status = load_usable<T>(snapshots, d_unit, d_energies);
    if (count() == 0)
        return;
    d_parts = parts_of(d_unit);
    normalise();

    // The Gram matrix shows repeats along one side only. Repeated snapshots matter only
    // while they are few.
    bool suspect = !form_gram();
    if (const std::vector<index> toggling = toggling_channels(); !toggling.empty()) {
        matrix<T> silenced = snapshots;
        silenced(toggling, Eigen::all) *= 0;
        return assign<T>(silenced);
    }
    if (!suspect && is_undersampled() && count() > 1) {
        d_repeats.distinct_rows(d_unit, d_channels);
        suspect = static_cast<index>(d_channels.size()) < dim();
    } else if (!suspect && count() <= 2 * dim() && dim() > 1) {
        d_repeats.distinct_columns(d_unit, d_snapshots);
        suspect = static_cast<index>(d_snapshots.size()) < count();
    }
    if (suspect)
        remove_degeneracy<T>();
}

void training_set::normalise()
{
    simd::reciprocal_roots(d_energies, d_factors);
    scale_columns(d_unit, d_factors);
}

//! Returns whether the Gram matrix is safely of full rank.
bool training_set::form_gram()
{
    if (is_undersampled()) {
        simd::gram(d_unit, d_gram);
    } else {
        resized(d_factors, count()).setOnes();
        simd::scatter(d_unit, d_factors, d_gram);
    }
    return has_full_rank(d_gram, d_trial_factor);
}

// A channel that only toggles its lowest bit leaves most snapshots in one hyperplane,
// onto which Tyler's fit would collapse.
std::vector<index> training_set::toggling_channels() const
{
    constexpr double quiet_share = 0.01;
    std::vector<index> channels;
    if (is_undersampled())
        return channels;
    const double quiet = quiet_share * trace(d_gram) / double(dim());
    for (index i = 0; i < dim(); ++i) {
        if (d_gram.re(i)[i] == 0 || d_gram.re(i)[i] > quiet)
            continue;
        index zeros = 0;
        for (index k = 0; k < count(); ++k)
            zeros += d_unit.at(i, k) == 0.0 ? 1 : 0;
        if (2 * zeros > count())
            channels.push_back(i);
    }
    return channels;
}

template <class T>
void training_set::reload(const matrix<T>& unit, const Eigen::ArrayXd& energies)
{
    load(unit, d_unit);
    simd::column_dots(d_unit, d_unit, d_energies);
    normalise();
    values(d_energies) *= energies;
}

template <class T>
void training_set::remove_degeneracy()
{
    const matrix<T> unit = to_matrix<T>(d_unit);
    const Eigen::ArrayXd energies = values(d_energies);
    d_repeats.distinct_rows(d_unit, d_channels);
    if (count() <= 2 * dim()) {
        d_repeats.distinct_columns(d_unit, d_snapshots);
    } else {
        d_snapshots.resize(count());
        std::iota(d_snapshots.begin(), d_snapshots.end(), 0);
    }
    const auto channels = static_cast<index>(d_channels.size());
    const auto snapshots = static_cast<index>(d_snapshots.size());
    const index live_channels = (unit.rowwise().squaredNorm().array() > 0).count();

    // A few repeats are faults of the hardware. When most lines repeat, they are tones.
    const bool tones =
        (channels < live_channels && (channels == 1 || 2 * channels < live_channels)) ||
        (2 * snapshots <= count() && snapshots < channels);
    if (!tones) {
        const matrix<T> kept = unit(d_channels, d_snapshots);
        reload<T>(kept, energies(d_snapshots));
        if (form_gram() ||
            rank_of(hermitian_spectrum<T>(hermitian_matrix<T>(d_gram)).values, dim(),
                    count()) == rank()) {
            if (snapshots < unit.cols())
                d_status |= status::repeated_snapshots;
            if (channels < unit.rows()) {
                d_status |= status::rank_deficient;
                load(selection<T>(d_channels, unit.rows()), d_reduction);
                load(copying_matrix<T>(unit, d_channels), d_expansion);
                d_complement.resize(0, unit.rows(), is_complex<T>);
            }
            return;
        }
    }
    keep_own_span<T>(unit, energies);
}

template <class T>
void training_set::keep_own_span(const matrix<T>& unit, const Eigen::ArrayXd& energies)
{
    d_channels.clear();
    for (index i = 0; i < unit.rows(); ++i) {
        if (unit.row(i).squaredNorm() > 0)
            d_channels.push_back(i);
    }
    const matrix<T> to_live = selection<T>(d_channels, unit.rows());
    const matrix<T> live = unit(d_channels, Eigen::all);
    const auto [powers, directions] =
        hermitian_spectrum<T>(product(live, live.adjoint()));
    const index span = rank_of(powers, live.rows(), live.cols());
    const index rest = live.rows() - span;

    const matrix<T> reduction = product(directions.leftCols(span).adjoint(), to_live);
    load(reduction, d_reduction);
    load(reduction.adjoint(), d_expansion);
    const bool may_hold_targets = !is_notched<T>(directions.rightCols(rest));
    load(product(directions.rightCols(may_hold_targets ? rest : 0).adjoint(), to_live),
         d_complement);
    // Rounding is neither white nor steady, so it has to stay well under the floor.
    d_noise_floor = std::max(1e-12, rest > 0 ? 100 * powers[span] / powers.sum() : 0);
    d_status |= status::rank_deficient;
    reload<T>(product(reduction, unit), energies);
    form_gram();
}

template void training_set::assign<double>(matrix_in<double>);
template void training_set::assign<complex>(matrix_in<complex>);

} // namespace gr::clutter::core
