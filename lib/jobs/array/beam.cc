// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/jobs/array/beam.h>

#include "core/support/dense.h"
#include "core/support/numerics.h"
#include "core/support/require.h"
#include "jobs/array/constants.h"
#include "jobs/array/eigenmodes.h"

namespace gr::clutter::array {

namespace {

constexpr double double_precision = 1e-13;
constexpr index looks = 13;

} // namespace

struct beam_designer::workspace {
    steering_bank<complex> steering;
    bool is_exact = true;
    //! The array's directions within the pointing error; none if it is not known.
    Eigen::ArrayXd azimuths;
    matrix<complex> neighbours;
    eigenmodes modes;

    matrix<complex> steer_to(const Eigen::ArrayXd& towards) const;
    Eigen::VectorXcd wanted_vector(double snapshots) const;
    Eigen::ArrayXd loadings_for(const Eigen::ArrayXd& shares) const;
};

//! Keeps any gains of the elements, and the phase at the array's centre.
matrix<complex> beam_designer::workspace::steer_to(const Eigen::ArrayXd& towards) const
{
    array_view view = *steering.view;
    view.positions.colwise() -= Eigen::Vector3d(view.positions.rowwise().mean());
    const Eigen::VectorXcd gains =
        steering.vectors.cwiseProduct(view.plane_waves().conjugate());
    view.directions = Eigen::Matrix2Xd(view.directions.replicate(1, towards.size()));
    view.directions.row(0) = towards;
    return gains.asDiagonal() * view.plane_waves();
}

//! The peak of Capon's spectrum within the pointing error, if there is one.
Eigen::VectorXcd beam_designer::workspace::wanted_vector(double snapshots) const
{
    if (azimuths.size() == 0)
        return steering.vectors;
    const Eigen::MatrixXd shares =
        product(modes.analysis().adjoint(), neighbours).cwiseAbs2();
    const Eigen::ArrayXd valleys = shares.transpose() * modes.powers().cwiseInverse();
    index best = 0;
    const double least = valleys.minCoeff(&best);
    const double power = shares.col(best).sum() / least;
    const double by_chance = 1 + chosen::peak_margin / std::sqrt(snapshots);
    if (best == 0 || best == looks - 1 ||
        power < by_chance * modes.noise(modes.size() / 2) *
                    (1 + std::sqrt(double(modes.size()) / snapshots)))
        return steering.vectors;
    const double offset =
        vertex_between(valleys[best - 1], valleys[best], valleys[best + 1]).value_or(0);
    return steer_to(azimuths.segment(best, 1) + offset * (azimuths[1] - azimuths[0]));
}

// A signal of power P has about sidelobe_level (p / P)^2 of its vector in a mode of power
// p < P. Weighing that against the vector's error in each mode gives p / (p^2 + loading)
// in the place of 1 / p.
Eigen::ArrayXd beam_designer::workspace::loadings_for(const Eigen::ArrayXd& shares) const
{
    const index size = modes.size();
    const auto miss_per_mode = [&](index dims) {
        return shares.tail(size - dims).mean();
    };
    const double allowed =
        (azimuths.size() > 0 ? chosen::calibration_miss : chosen::pointing_miss) /
        double(size - 1);
    index dims = 1;
    while (dims < size && miss_per_mode(dims) > allowed)
        ++dims;
    if (dims == size)
        return Eigen::ArrayXd::Zero(size);
    // What fits far better with a weaker mode added is a weak signal beside a jammer.
    for (index more = dims + 1; more + 2 <= size; ++more) {
        if (miss_per_mode(more) < miss_per_mode(dims) / chosen::far_better_fit)
            dims = more;
    }

    const Eigen::ArrayXd reciprocals = modes.powers().array().inverse();
    const double power =
        shares.head(dims).sum() / (shares * reciprocals).head(dims).sum();
    const auto quiet = reciprocals.tail(size - dims).square();
    const double error = (shares.tail(size - dims) * quiet).sum() / quiet.sum();

    // A jammer near the signal takes more than a sidelobe's share, and far more than the
    // error.
    const auto is_jammer =
        reciprocals < reciprocals[size - 1] / chosen::jammer_over_noise &&
        shares > chosen::jammer_over_error * error &&
        shares * (power * reciprocals).square() < chosen::most_jammer_leak;
    return is_jammer.select(Eigen::ArrayXd::Zero(size),
                            error * power * power / chosen::sidelobe_level);
}

beam_designer::beam_designer(index dim,
                             const steering_bank<complex>& steering,
                             double pointing_error)
    : d_workspace(new workspace())
{
    require_between("dim", dim, 1, limits::dim);
    require(pointing_error >= 0 && pointing_error <= 45, "pointing_error_deg",
            pointing_error, "from 0 to 45");
    workspace& work = *d_workspace;
    work.steering = steering;
    if (steering.vectors.size() == 0)
        return;
    require_one_vector<complex>("steering", steering.vectors, dim);
    work.is_exact = pointing_error == 0;
    if (steering.view && !work.is_exact) {
        // The ends lie a step outside, so that a peak at the limit is still a peak.
        const double reach = pointing_error * (looks - 1) / (looks - 3);
        work.azimuths = steering.view->directions(0, 0) +
                        Eigen::ArrayXd::LinSpaced(looks, -reach, reach);
        work.neighbours = work.steer_to(work.azimuths);
    }
}

status_flags beam_designer::design(matrix_in<complex> covariance,
                                   double snapshots,
                                   Eigen::VectorXcd& weights)
{
    workspace& work = *d_workspace;
    const eigenmodes& modes = work.modes;
    const status_flags flags = work.modes.assign(covariance, double_precision, snapshots);
    weights.setZero(covariance.rows());
    if (modes.channels().empty())
        return flags;

    const bool is_steered = work.steering.vectors.size() > 0;
    const Eigen::VectorXcd wanted =
        is_steered ? work.wanted_vector(snapshots)
                   : Eigen::VectorXcd::Unit(covariance.rows(), modes.channels().front());
    const Eigen::VectorXcd coordinates = modes.analysis().adjoint() * wanted;
    const Eigen::ArrayXd shares = coordinates.array().abs2();
    if (!is_usable(shares.sum()))
        return flags | status::no_estimate;

    const Eigen::ArrayXd loadings = work.is_exact
                                        ? Eigen::ArrayXd::Zero(modes.size())
                                        : work.loadings_for(shares / shares.sum());
    // Too few snapshots leave modes empty, and a beam in those would cancel everything.
    const auto last =
        static_cast<index>(std::clamp(snapshots / 2, 1.0, double(modes.size())));
    const Eigen::ArrayXd powers = modes.powers().array().max(modes.powers()[last - 1]);
    const Eigen::ArrayXd gains = (powers + loadings / powers).inverse();
    weights = modes.analysis() *
              (coordinates.array() * gains / (shares * gains).sum()).matrix();
    return flags;
}

index form_beam(const Eigen::VectorXcd& weights,
                matrix_in<complex> snapshots,
                Eigen::Ref<Eigen::RowVectorXcd> beam)
{
    beam.noalias() = weights.adjoint().lazyProduct(snapshots);
    index bad = 0;
    for (index k = 0; k < beam.size(); ++k) {
        if (!is_usable(std::norm(beam[k])) &&
            !is_usable(snapshots.col(k).squaredNorm())) {
            beam[k] = 0;
            ++bad;
        }
    }
    return bad;
}

} // namespace gr::clutter::array
