// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/array/offsets.h"

#include "core/array/eigenmodes.h"
#include "core/dense.h"
#include "core/numerics.h"
#include "core/require.h"

namespace gr::clutter::core {

namespace {

Eigen::ArrayXd usable_powers(const Eigen::VectorXcd& samples)
{
    return samples.array().abs2().unaryExpr(
        [](double power) { return is_usable(power) ? power : 0; });
}

} // namespace

Eigen::VectorXcd centred(const Eigen::VectorXcd& samples)
{
    const Eigen::ArrayXd powers = usable_powers(samples);
    const auto is_usual = (powers > 0 && powers <= 100 * median(powers)).eval();
    const complex offset =
        is_usual.select(samples, 0).sum() / double(std::max<index>(1, is_usual.count()));
    return (powers > 0).select(samples.array() - offset, samples);
}

void remove_offsets(matrix<complex>& snapshots)
{
    matrix<complex> rest(snapshots.rows(), snapshots.cols());
    for (index i = 0; i < rest.rows(); ++i)
        rest.row(i) = centred(snapshots.row(i));
    const auto finite = [](const complex& x) {
        return is_usable(std::norm(x)) ? x : 0.0;
    };
    const Eigen::VectorXcd offsets =
        (snapshots - rest).unaryExpr(finite).rowwise().mean();
    const matrix<complex> usable = rest.unaryExpr(finite);
    const matrix<complex> gram = product(usable, usable.adjoint()) / double(rest.cols());
    const Eigen::VectorXd powers =
        gram.diagonal().real().cwiseMax(1e-12 * offsets.cwiseAbs2());
    const index related =
        (gram.array().abs2() > 0.02 * (powers * powers.transpose()).array()).count();

    const bool is_carrier =
        (offsets.array().abs2() >= 3 * powers.array()).all() && related <= rest.rows() &&
        distance_between(offsets, Eigen::VectorXcd::Ones(offsets.size())) > 1e-3;
    if (!is_carrier)
        snapshots = std::move(rest);
}

index first_live_channel(matrix_in<complex> snapshots)
{
    Eigen::ArrayXd powers(snapshots.rows());
    for (index i = 0; i < powers.size(); ++i)
        powers[i] = median(usable_powers(centred(snapshots.row(i))));
    const double least = dead_power(powers);
    return std::find_if(powers.begin(), powers.end() - 1,
                        [&](double power) { return power > least; }) -
           powers.begin();
}

} // namespace gr::clutter::core
