// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/compression/even_subspace.h"

#include "core/dense.h"
#include "core/random.h"

namespace gr::clutter::core {

namespace {

constexpr int steps_per_stage = 40;
constexpr index most_starts = 8;
//! The products in one step of all starts together, which bounds a design's time.
constexpr index effort = 1 << 20;
//! Losses within a quarter of a decibel count as equal.
constexpr double equal_share = 0.944;

//! The most by which compression makes two columns more alike, on a sample of them.
template <class T>
double added_coherence(const matrix<T>& unit_columns, const matrix<T>& rows)
{
    const index stride = unit_columns.cols() / 512 + 1;
    const matrix<T> before = unit_columns(Eigen::all, Eigen::seq(0, Eigen::last, stride));
    const matrix<T> after = product(rows, before).colwise().normalized();
    return (product(after.adjoint(), after).cwiseAbs2() -
            product(before.adjoint(), before).cwiseAbs2())
        .maxCoeff();
}

template <class T>
class subspace_descent
{
public:
    explicit subspace_descent(const matrix<T>& columns)
    {
        load(columns, d_columns);
        load(columns.adjoint(), d_adjoint);
    }

    //! The share of each column's power that orthonormal `rows` keep.
    Eigen::ArrayXd shares(const matrix<T>& rows)
    {
        load(rows, d_rows);
        simd::multiply(d_rows, d_columns, d_kept);
        simd::column_dots(d_kept, d_kept, d_shares);
        return values(d_shares).max(1e-300);
    }

    matrix<T> orthonormal(const matrix<T>& rows)
    {
        d_gram.factor(product(rows, rows.adjoint()));
        return d_gram.whiten(rows);
    }

    //! Raises the power mean of the shares of order -`order`, a smooth minimum.
    void improve(matrix<T>& rows, double order)
    {
        Eigen::ArrayXd kept = shares(rows);
        double length = 0.5;
        for (int step = 0; step < steps_per_stage; ++step) {
            const matrix<T> direction = ascent(rows, kept, order);
            const double before = smooth_minimum(kept, order);
            matrix<T> moved;
            for (length *= 3; length > 1e-6; length /= 2) {
                moved = orthonormal(rows + length * direction);
                kept = shares(moved);
                if (smooth_minimum(kept, order) > before)
                    break;
            }
            if (length <= 1e-6)
                return;
            rows = moved;
            length = std::min(length, 1.0);
        }
    }

private:
    static double smooth_minimum(const Eigen::ArrayXd& kept, double order)
    {
        const double least = kept.minCoeff();
        return least / std::pow((least / kept).pow(order).mean(), 1 / order);
    }

    //! Uses the projections that shares() has left behind.
    matrix<T> ascent(const matrix<T>& rows, const Eigen::ArrayXd& kept, double order)
    {
        values(d_shares) = (kept.minCoeff() / kept).pow(order + 1);
        scale_columns(d_kept, d_shares);
        simd::multiply(d_kept, d_adjoint, d_rows);
        const matrix<T> gradient = to_matrix<T>(d_rows);
        return (gradient - product(product(gradient, rows.adjoint()), rows)).normalized();
    }

    planar_matrix d_columns;
    planar_matrix d_adjoint;
    planar_matrix d_rows;
    planar_matrix d_kept;
    planar_matrix d_shares;
    definite_matrix<T> d_gram;
};

} // namespace

template <class T>
matrix<T> even_subspace(const matrix<T>& unit_columns, index size)
{
    subspace_descent<T> descent(unit_columns);
    const auto principal =
        hermitian_spectrum<T>(product(unit_columns, unit_columns.adjoint()));
    std::vector<matrix<T>> candidates = { principal.vectors.leftCols(size).adjoint() };
    if (descent.shares(candidates[0]).minCoeff() > 0.999)
        return candidates[0];

    // Principal components are a saddle point, and may miss a column altogether.
    random_source random(1);
    const Eigen::VectorXd amplitudes =
        principal.values.cwiseMax(1e-6 * principal.values[0]).cwiseSqrt();
    const index starts =
        std::clamp<index>(effort / (size * unit_columns.size()), 1, most_starts);
    for (index start = 0; start < starts; ++start) {
        const matrix<T> mixing = random.gaussian_matrix<T>(size, unit_columns.rows());
        matrix<T> rows = descent.orthonormal(
            product(mixing * amplitudes.asDiagonal(), principal.vectors.adjoint()));
        for (const double order : { 0.5, 2.0, 8.0, 32.0 })
            descent.improve(rows, order);
        candidates.push_back(std::move(rows));
    }

    // Many subspaces lose about the same. The best of them confuses the columns least.
    Eigen::ArrayXd shares(candidates.size());
    for (index i = 0; i < shares.size(); ++i)
        shares[i] = descent.shares(candidates[i]).minCoeff();
    Eigen::ArrayXd confusions = Eigen::ArrayXd::Constant(shares.size(), 2);
    for (index i = 0; i < shares.size(); ++i) {
        if (shares[i] >= equal_share * shares.maxCoeff())
            confusions[i] = added_coherence(unit_columns, candidates[i]);
    }
    index best = 0;
    confusions.minCoeff(&best);
    return candidates[best];
}

template matrix<double> even_subspace(const matrix<double>&, index);
template matrix<complex> even_subspace(const matrix<complex>&, index);

} // namespace gr::clutter::core
