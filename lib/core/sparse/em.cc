// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/sparse/em.h"

#include "core/dense.h"

#include <limits>

namespace gr::clutter::core {

namespace {

constexpr int warm_up = 50;
constexpr int most_iterations = 2000;
constexpr double settled_change = 1e-6; //!< Of the cost, per dimension.

} // namespace

template <class T>
void sparse_em<T>::start(const working_model<T>& model, const matrix<T>& sample)
{
    d_model = &model;
    load(sample, d_sample);
    d_atoms.clear();
    for (index atom = 0; atom < model.atoms.cols(); ++atom) {
        if (!model.atoms.col(atom).isZero())
            d_atoms.push_back(atom);
    }
    gather_columns();

    const double interference_size = model.interference.squaredNorm();
    const double share = std::real(sample.trace()) / (interference_size > 0 ? 3 : 2);
    auto weights = resized(d_powers, d_columns.cols());
    weights.setZero();
    weights.head(d_atoms.size()) = share / double(model.atoms.cols());
    d_interferer_covariance.setIdentity(model.interferer_dim, model.interferer_dim);
    d_interferer_covariance *= interference_size > 0 ? share / interference_size : 0;
    d_noise = share / double(model.dim());
    evaluate();
}

template <class T>
void sparse_em<T>::gather_columns()
{
    const index dim = d_model->dim();
    const auto atoms = static_cast<index>(d_atoms.size());
    const index interference = d_model->interference.cols();
    matrix<T> columns(dim, atoms + interference + dim);
    columns.leftCols(atoms) = d_model->atoms(Eigen::all, d_atoms);
    if (interference > 0)
        columns.middleCols(atoms, interference) = d_model->interference;
    columns.rightCols(dim).setIdentity();
    load(columns, d_columns);
}

template <class T>
matrix<T> sparse_em<T>::interference_covariance() const
{
    const matrix<T>& interference = d_model->interference;
    const index size = d_model->interferer_dim;
    matrix<T> weighted(interference.rows(), interference.cols());
    for (index first = 0; first < interference.cols(); first += size)
        weighted.middleCols(first, size) =
            interference.middleCols(first, size).lazyProduct(d_interferer_covariance);
    return product(weighted, interference.adjoint());
}

template <class T>
matrix<T> sparse_em<T>::background() const
{
    matrix<T> sum = d_noise * matrix<T>::Identity(d_model->dim(), d_model->dim());
    if (d_model->interferer_dim > 0)
        sum += interference_covariance();
    return sum;
}

template <class T>
bool sparse_em<T>::evaluate()
{
    simd::scatter(d_columns, d_powers, d_factor);
    load(background(), d_excess);
    for_each_line(d_factor, [&](auto line, index i) { line += values(d_excess, i); });
    if (!simd::cholesky(d_factor))
        return false;

    simd::solve_adjoint(d_factor, d_sample, d_half_whitened);
    load(to_matrix<T>(d_half_whitened).adjoint(), d_excess);
    simd::solve_adjoint(d_factor, d_excess, d_excess);
    d_cost = log_determinant(d_factor, d_pivots) + trace(d_excess);
    d_excess.add_to_diagonal(-1);

    simd::solve_adjoint(d_factor, d_columns, d_whitened);
    simd::multiply(d_excess, d_whitened, d_filtered);
    simd::column_dots(d_whitened, d_whitened, d_gains);
    simd::column_dots(d_whitened, d_filtered, d_slopes);
    return true;
}

template <class T>
bool sparse_em<T>::step()
{
    const index dim = d_model->dim();
    const index size = d_model->interferer_dim;
    if (size > 0) {
        const auto first = static_cast<index>(d_atoms.size());
        const index columns = d_model->interference.cols();
        matrix<T> slope = matrix<T>::Zero(size, size);
        for (index block = first; block < first + columns; block += size)
            for (index a = 0; a < size; ++a)
                for (index b = 0; b < size; ++b)
                    for (index row = 0; row < dim; ++row)
                        slope(a, b) +=
                            Eigen::numext::conj(get<T>(d_whitened, row, block + a)) *
                            get<T>(d_filtered, row, block + b);
        matrix<T>& sigma = d_interferer_covariance;
        const matrix<T> moved = sigma + product(sigma, product(slope, sigma)) *
                                            (double(size) / double(columns));
        sigma = (moved + moved.adjoint()) / 2;
    }
    auto weights = values(d_powers);
    weights = (weights + weights.square() * values(d_slopes)).max(0);
    d_noise += d_noise * d_noise * values(d_slopes).tail(dim).mean();
    return evaluate();
}

template <class T>
Eigen::ArrayXd sparse_em<T>::ratios() const
{
    const auto gains = values(d_gains).head(d_atoms.size());
    const auto outputs = gains + values(d_slopes).head(d_atoms.size());
    return outputs / (gains * (1 - powers() * gains).max(1e-15));
}

template <class T>
void sparse_em<T>::prune(double threshold)
{
    const Eigen::ArrayXd measured = ratios();
    if ((measured > threshold).all())
        return;
    Eigen::ArrayXd kept_powers = powers();
    index kept = 0;
    for (index i = 0; i < measured.size(); ++i) {
        if (measured[i] > threshold) {
            d_atoms[kept] = d_atoms[i];
            kept_powers[kept++] = kept_powers[i];
        }
    }
    d_atoms.resize(kept);
    gather_columns();
    resized(d_powers, d_columns.cols()).head(kept) = kept_powers.head(kept);
    evaluate();
}

template <class T>
bool sparse_em<T>::run(std::optional<double> threshold, std::vector<double>& costs)
{
    double previous = std::numeric_limits<double>::infinity();
    for (int iteration = 1; iteration <= most_iterations && step(); ++iteration) {
        if (threshold && iteration >= warm_up)
            prune(*threshold);
        costs.push_back(d_cost);
        if (iteration > warm_up &&
            std::abs(previous - d_cost) < settled_change * double(d_model->dim()))
            return true;
        previous = d_cost;
    }
    return false;
}

template class sparse_em<double>;
template class sparse_em<complex>;

} // namespace gr::clutter::core
