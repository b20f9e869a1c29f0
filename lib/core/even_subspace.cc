// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/even_subspace.h"

#include "core/dense.h"
#include "core/random.h"

namespace gr::clutter::core {

namespace {

constexpr int steps_per_stage = 40;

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
    matrix<T> best = principal.vectors.leftCols(size).adjoint();
    double best_share = descent.shares(best).minCoeff();

    // Principal components are a saddle point, and may miss a column altogether. Small
    // subspaces have many local optima, so they get several starts.
    random_source random(1);
    const index starts = std::max<index>(1, 8 / size);
    for (index start = 0; start < starts && best_share < 0.999; ++start) {
        const matrix<T> mixing = random.gaussian_matrix<T>(size, unit_columns.rows());
        const Eigen::VectorXd amplitudes =
            principal.values.cwiseMax(1e-6 * principal.values[0]).cwiseSqrt();
        matrix<T> rows = descent.orthonormal(
            product(mixing * amplitudes.asDiagonal(), principal.vectors.adjoint()));
        for (const double order : { 0.5, 2.0, 8.0, 32.0 })
            descent.improve(rows, order);
        const double share = descent.shares(rows).minCoeff();
        if (share > best_share) {
            best_share = share;
            best = rows;
        }
    }
    return best;
}

template matrix<double> even_subspace(const matrix<double>&, index);
template matrix<complex> even_subspace(const matrix<complex>&, index);

} // namespace gr::clutter::core
