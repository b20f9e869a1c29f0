// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/anmf/gain_meter.h"

#include "core/anmf/constants.h"
#include "core/support/dense.h"
#include "core/support/require.h"

#include <vector>

namespace gr::clutter::core {

namespace {

struct sample_mean {
    sample_mean(const Eigen::ArrayXd& sample, double effective_size)
        : mean(sample.mean()),
          variance((sample - mean).square().mean() / effective_size)
    {
    }

    bool differs_from(const sample_mean& other) const
    {
        return std::abs(mean - other.mean) >
               chosen::stale_sigmas * std::sqrt(variance + other.variance);
    }

    double mean;
    double variance;
};

//! The ANMF's statistics, as vectors x snapshots.
template <class T>
Eigen::ArrayXXd statistics_of(const matrix<T>& directions, const matrix<T>& whitened)
{
    return product(directions.adjoint(), whitened.colwise().normalized().eval())
        .array()
        .abs2();
}

} // namespace

template <class T>
std::optional<double> gain_over_training(const clutter_modes<T>& modes,
                                         const matrix<T>& directions,
                                         matrix_in<T> cells,
                                         double effective_size)
{
    planar_matrix loaded;
    planar_matrix whitened;
    planar_matrix energies;
    load(cells, loaded);
    simd::multiply(modes.whitener(), loaded, whitened);
    simd::column_dots(whitened, whitened, energies);
    std::vector<index> usable;
    for (index k = 0; k < cells.cols(); ++k) {
        if (is_usable(values(energies)[k]))
            usable.push_back(k);
    }
    if (2 * index(usable.size()) < cells.cols())
        return std::nullopt;

    const modal_powers& training = modes.held_out();
    const sample_mean level(values(energies)(usable).log(), effective_size);
    const sample_mean trained_level(
        to_matrix<double>(training.powers).colwise().sum().array().log().transpose(),
        training.effective_size);
    if (!level.differs_from(trained_level))
        return std::nullopt;

    // A signal that stays moves some vector's mean, and one that hops each cell's peak.
    const Eigen::ArrayXXd seen = statistics_of<T>(
        directions, to_matrix<T>(whitened)(Eigen::indexing::all, usable));
    const Eigen::ArrayXXd trained =
        statistics_of<T>(directions, to_matrix<T>(modes.whitened_training()));
    const double error =
        std::sqrt((1 / effective_size + 1 / training.effective_size) / training.half);
    const Eigen::ArrayXd shifts =
        (seen.rowwise().mean() / trained.rowwise().mean()).log().abs();
    if ((shifts > chosen::stale_sigmas * error).any() ||
        sample_mean(seen.colwise().maxCoeff(), effective_size)
            .differs_from({ trained.colwise().maxCoeff(), training.effective_size }))
        return std::nullopt;
    return std::exp(level.mean - trained_level.mean);
}

template std::optional<double> gain_over_training(const clutter_modes<double>&,
                                                  const matrix<double>&,
                                                  matrix_in<double>,
                                                  double);
template std::optional<double> gain_over_training(const clutter_modes<complex>&,
                                                  const matrix<complex>&,
                                                  matrix_in<complex>,
                                                  double);

} // namespace gr::clutter::core
