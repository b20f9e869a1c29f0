// SPDX-License-Identifier: GPL-3.0-or-later

#include "jobs/polarimetric/local_clutter.h"

#include "core/sparse/frame.h"
#include "core/support/dense.h"
#include "jobs/polarimetric/constants.h"

#include <Eigen/Cholesky>

namespace gr::clutter::polarimetric {

namespace {

//! A cell has many pulses, so Tyler's iteration settles at once.
constexpr int shape_iterations = 5;

double trace_of_product(const reduced_matrix& a, const reduced_matrix& b)
{
    return std::real(a.reshaped().dot(b.reshaped()));
}

} // namespace

// HV - VH holds no scatterer, and of reciprocal clutter it holds only the noise. Left in,
// it would pass for a measure of the clutter's power.
scatterer_space::scatterer_space(const std::vector<cell_moments>& cells,
                                 const cell_atoms& stated_atoms)
{
    const matrix<complex> live = live_directions(cells);
    const matrix<complex> seen = product(live, stated_atoms);
    basis.setZero();
    if (seen.squaredNorm() > noise_floor * stated_atoms.squaredNorm()) {
        const matrix<complex> span =
            screen_directions(product(seen, seen.adjoint())).filled.adjoint();
        dim = std::min(span.rows(), most_dim);
        basis.topRows(dim) = product(span.topRows(dim), live);
    }
    atoms = basis * stated_atoms;
    for (index i = 0; i < scatterers; ++i) {
        if (atoms.col(i).squaredNorm() < noise_floor * stated_atoms.squaredNorm())
            atoms.col(i).setZero();
    }
}

reduced_matrix scatterer_space::whitener_for(const reduced_matrix& shape) const
{
    reduced_matrix loaded = shape;
    loaded.diagonal().array() += 0.1 * noise_floor * std::real(shape.trace());
    const Eigen::LLT<reduced_matrix> root(loaded);
    reduced_matrix whitener = reduced_matrix::Identity();
    for (index col = 0; col < most_dim; ++col)
        root.matrixL().solveInPlace(whitener.col(col));
    whitener.bottomRows(most_dim - dim).setZero();
    return whitener;
}

whitened_cell::whitened_cell(const scatterer_space& space,
                             const reduced_matrix& whitening,
                             const reduced_matrix& cell_covariance)
    : whitener(whitening),
      covariance(whitening * cell_covariance * whitening.adjoint()),
      direction(reduced_vector::Zero()),
      total(std::real(covariance.trace()))
{
    for (index i = 0; i < scatterers; ++i) {
        const reduced_vector atom = whitener * space.atoms.col(i);
        const double gain = atom.squaredNorm();
        const double output = std::real(atom.dot(covariance * atom));
        if (output > along * gain) {
            scatterer = i;
            direction = atom;
            along = output / gain;
        }
    }
    direction.normalize();
}

void local_clutter::assign(const std::vector<cell_moments>& moments,
                           const cell_atoms& atoms)
{
    d_space = scatterer_space(moments, atoms);
    d_cells.clear();
    d_is_one_range_cell = true;
    for (const cell_moments& each : moments) {
        reduced_matrix covariance =
            d_space.basis * each.covariance * d_space.basis.adjoint();
        // Every power is then above zero, also in a cell without noise.
        covariance.diagonal().head(d_space.dim).array() +=
            0.1 * noise_floor * std::real(each.covariance.trace());
        d_cells.push_back({ each.cell, each.pulses, covariance });
        d_is_one_range_cell &= each.cell == moments[0].cell;
    }
    d_common_whitener = d_space.whitener_for(reduced_matrix::Identity());
}

void local_clutter::fit_common_shape()
{
    const auto dim = double(d_space.dim);
    for (int iteration = 0; iteration < shape_iterations; ++iteration) {
        const reduced_matrix inverse = d_common_whitener.adjoint() * d_common_whitener;
        reduced_matrix sum = reduced_matrix::Zero();
        for (const cell& each : d_cells) {
            if (!each.is_suspect)
                sum += each.covariance *
                       (each.pulses / trace_of_product(inverse, each.covariance));
        }
        if (const double trace = std::real(sum.trace()); trace > 0)
            d_common_whitener = d_space.whitener_for(sum * (dim / trace));
    }
    d_unit_covariances.clear();
    for (cell& each : d_cells) {
        each.own = whitened_cell(d_space, d_common_whitener, each.covariance);
        const double power = each.own.total / dim;
        const double quiet =
            dim > 1 ? (each.own.total - each.own.along) / (dim - 1) : power;
        each.log_power = std::log(power);
        each.log_quiet_power = std::log(std::max(quiet, noise_floor * power));
        d_unit_covariances.emplace_back(each.covariance / power);
    }
}

void local_clutter::fit_own_shapes()
{
    const auto dim = double(d_space.dim);
    for (cell& tested : d_cells) {
        // The fewer the pulses, the less their power says about the clutter's.
        const double width = std::sqrt(chosen::likeness_width * chosen::likeness_width +
                                       8 / tested.pulses);
        reduced_matrix sum = reduced_matrix::Zero();
        double weights = 0;
        double squares = 0;
        tested.references = 0;
        for (std::size_t i = 0; i < d_cells.size(); ++i) {
            const cell& other = d_cells[i];
            if (!is_reference(other, tested))
                continue;
            const double weight = likeness(other, tested, width) * other.pulses;
            sum += weight * d_unit_covariances[i];
            weights += weight;
            squares += weight * weight / other.pulses;
            ++tested.references;
        }
        if (tested.references == 0)
            continue;
        tested.shape_error = squares / (weights * weights);
        tested.own = whitened_cell(d_space, d_space.whitener_for(sum / weights),
                                   tested.covariance);
        if (dim > 1) {
            const double spread = dim * tested.own.covariance.squaredNorm() /
                                      std::pow(tested.own.total, 2) -
                                  1;
            tested.dispersion = spread * (dim * tested.pulses + 1) / (dim * dim - 1) /
                                (1 + tested.shape_error * tested.pulses);
        }
    }
}

} // namespace gr::clutter::polarimetric
