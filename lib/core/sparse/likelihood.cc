// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/sparse/likelihood.h"

#include "core/dense.h"

namespace gr::clutter::core {

namespace {

constexpr double least_background = 1e-12;
constexpr int most_steps = 50;
constexpr int most_halvings = 30;

/*!
 * The likelihood as a function of (background weights, powers).
 *
 * In white noise only the atoms' span needs matrices. The other dimensions enter through
 * their number and their total power.
 */
template <class T>
class scoring_problem
{
public:
    scoring_problem(const working_model<T>& model,
                    const matrix<T>& sample,
                    const std::vector<index>& atoms)
        : d_model(model),
          d_atoms(model.atoms(Eigen::all, atoms))
    {
        if (!model.is_white()) {
            d_sample = sample;
            return;
        }
        const matrix<T> span =
            orthonormal_basis(d_atoms, std::min(d_atoms.cols(), model.dim()));
        d_atoms = product(span.adjoint(), d_atoms);
        d_sample = product(span.adjoint(), product(sample, span));
        d_other_dims = double(model.dim() - span.cols());
        d_other_power = std::max(0.0, std::real(sample.trace() - d_sample.trace()));
    }

    void drop_atoms_but(const std::vector<index>& kept)
    {
        d_atoms = d_atoms(Eigen::all, kept).eval();
    }

    //! Infinite unless the background is safely positive definite.
    double cost(const Eigen::VectorXd& parameters)
    {
        const double noise = parameters[0];
        if (d_model.is_white()) {
            if (noise < least_background)
                return std::numeric_limits<double>::infinity();
            d_covariance.setIdentity(d_sample.rows(), d_sample.rows());
            d_covariance *= noise;
        } else {
            d_covariance = d_model.background(parameters);
            if (!d_inverter.factor(d_covariance, -least_background))
                return std::numeric_limits<double>::infinity();
        }
        const auto powers = parameters.tail(d_atoms.cols());
        for (index i = 0; i < d_atoms.cols(); ++i)
            d_covariance.noalias() +=
                (powers[i] * d_atoms.col(i)) * d_atoms.col(i).adjoint();
        if (!d_inverter.factor(d_covariance))
            return std::numeric_limits<double>::infinity();
        d_inverter.invert(d_inverse);
        const double others =
            d_other_dims > 0 ? d_other_dims * std::log(noise) + d_other_power / noise : 0;
        return d_inverter.log_det() + inner(d_inverse, d_sample) + others;
    }

    //! The Fisher matrix and minus the gradient, where cost() was last called.
    void linearise(const Eigen::VectorXd& parameters,
                   matrix<double>& fisher,
                   Eigen::VectorXd& descent) const
    {
        const index shapes = d_model.parameters();
        const index atoms = d_atoms.cols();
        fisher.resize(shapes + atoms, shapes + atoms);
        descent.resize(shapes + atoms);

        const matrix<T> filters = product(d_inverse, d_atoms);
        const matrix<T> coupling = product(d_atoms.adjoint(), filters);
        fisher.bottomRightCorner(atoms, atoms) = coupling.cwiseAbs2();
        descent.tail(atoms) =
            quadratic_forms(d_sample, filters).matrix() - coupling.diagonal().real();

        const matrix<T> excess =
            product(d_inverse, product(d_sample, d_inverse)) - d_inverse;
        fisher(0, 0) = d_inverse.squaredNorm();
        fisher.row(0).tail(atoms) = filters.colwise().squaredNorm();
        descent[0] = std::real(excess.trace());
        for (index a = 1; a < shapes; ++a) {
            const matrix<T>& shape = d_model.shapes[a];
            const matrix<T> sandwich = product(d_inverse, product(shape, d_inverse));
            for (index b = 0; b <= a; ++b)
                fisher(b, a) = inner(sandwich, d_model.shapes[b]);
            fisher.row(a).tail(atoms) = quadratic_forms(shape, filters).matrix();
            descent[a] = inner(excess, shape);
        }
        if (d_other_dims > 0) {
            const double noise = parameters[0];
            fisher(0, 0) += d_other_dims / (noise * noise);
            descent[0] += (d_other_power / noise - d_other_dims) / noise;
        }
    }

private:
    //! tr(a b) of Hermitian matrices.
    static double inner(const matrix<T>& a, const matrix<T>& b)
    {
        return std::real(a.reshaped().dot(b.reshaped()));
    }

    const working_model<T>& d_model;
    matrix<T> d_atoms;
    matrix<T> d_sample;
    double d_other_dims = 0;
    double d_other_power = 0;
    matrix<T> d_covariance;
    matrix<T> d_inverse;
    static inline thread_local definite_matrix<T> d_inverter;
};

//! Solves with the upper triangle of `fisher`, which is singular when shapes coincide.
Eigen::VectorXd scoring_step(const matrix<double>& fisher, const Eigen::VectorXd& descent)
{
    static thread_local definite_matrix<double> solver;
    const Eigen::VectorXd scales =
        fisher.diagonal().cwiseMax(1e-300).cwiseSqrt().cwiseInverse();
    if (!solver.factor(scales.asDiagonal() * fisher * scales.asDiagonal(), 1e-10))
        return Eigen::VectorXd::Zero(descent.size());
    return scales.asDiagonal() * solver.solve(scales.asDiagonal() * descent);
}

} // namespace

template <class T>
sparse_fit refit(const working_model<T>& model,
                 const matrix<T>& sample,
                 sparse_fit fit,
                 double tolerance)
{
    const index shapes = model.parameters();
    scoring_problem<T> problem(model, sample, fit.atoms);
    Eigen::VectorXd parameters(shapes + fit.size());
    parameters << fit.background,
        Eigen::Map<Eigen::VectorXd>(fit.powers.data(), fit.size());
    fit.cost = problem.cost(parameters);

    matrix<double> fisher;
    Eigen::VectorXd descent;
    for (int steps = 0; steps < most_steps && std::isfinite(fit.cost); ++steps) {
        problem.linearise(parameters, fisher, descent);
        const Eigen::VectorXd step = scoring_step(fisher, descent);
        const double gain = descent.dot(step);
        if (!(gain / 2 >= tolerance))
            break;

        double length = 1;
        for (index i = shapes; i < step.size(); ++i) {
            if (step[i] < 0)
                length = std::min(length, -parameters[i] / step[i]);
        }
        int halvings = 0;
        double cost = 0;
        for (; halvings < most_halvings; ++halvings, length /= 2) {
            cost = problem.cost(parameters + length * step);
            if (cost <= fit.cost - 0.1 * length * gain)
                break;
        }
        if (halvings == most_halvings)
            break;
        fit.cost = cost;

        std::vector<index> kept;
        const Eigen::VectorXd moved = parameters + length * step;
        for (index i = 0; i < fit.size(); ++i) {
            if (moved[shapes + i] > 1e-9 * parameters[shapes + i])
                kept.push_back(i);
        }
        parameters.resize(shapes + static_cast<index>(kept.size()));
        parameters << moved.head(shapes), moved.tail(fit.size())(kept);
        if (static_cast<index>(kept.size()) < fit.size()) {
            problem.drop_atoms_but(kept);
            for (std::size_t i = 0; i < kept.size(); ++i)
                fit.atoms[i] = fit.atoms[kept[i]];
            fit.atoms.resize(kept.size());
        }
    }
    fit.background = parameters.head(shapes);
    fit.powers.assign(parameters.begin() + shapes, parameters.end());
    return fit;
}

template sparse_fit
refit(const working_model<double>&, const matrix<double>&, sparse_fit, double);
template sparse_fit
refit(const working_model<complex>&, const matrix<complex>&, sparse_fit, double);

} // namespace gr::clutter::core
