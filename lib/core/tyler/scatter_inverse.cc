// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/tyler/scatter_inverse.h"

#include "core/support/planar_algebra.h"

namespace gr::clutter::core {

namespace {

//! p^T S^-1 p
complex
unconjugated_gain(const planar_matrix& steering, const planar_matrix& filters, index j)
{
    complex sum = 0;
    for (index i = 0; i < steering.rows(); ++i)
        sum += steering.at(i, j) * filters.at(i, j);
    return sum;
}

} // namespace

void scatter_inverse::assign(tyler_solver& solved)
{
    const training_set& data = solved.data();
    d_factor.assign(solved.scatter().factor());
    d_loading = solved.loading();
    d_undersampled = data.is_undersampled();
    d_reduced = data.is_reduced();
    d_noise_free = data.is_noise_free();
    d_real = data.real_dims() == 1;
    if (d_undersampled) {
        resized(d_dots, data.count()) = values(solved.weights()).sqrt();
        d_weighted.assign(data.unit_snapshots());
        scale_columns(d_weighted, d_dots);
    }
    if (d_reduced)
        d_reduction.assign(data.reduction());
    if (d_noise_free) {
        const double power =
            d_loading * double(data.dim()) + values(solved.weights()).sum();
        const double gain = 1 / std::sqrt(data.noise_floor() * power);
        d_floor_whitener.assign(data.complement());
        all_values(d_floor_whitener) *= gain;
    }
}

const planar_matrix& scatter_inverse::to_working(const planar_matrix& x)
{
    if (!d_reduced)
        return x;
    simd::multiply(d_reduction, x, d_working);
    return d_working;
}

// If undersampled, this applies B = factor^-H Y^H, where S^-1 = I - B^H B (Woodbury).
void scatter_inverse::whiten(const planar_matrix& working, planar_matrix& energies)
{
    if (d_undersampled)
        simd::multiply_adjoint(d_weighted, working, d_whitened);
    simd::whiten(d_factor, d_undersampled ? d_whitened : working, d_whitened, energies);
}

void scatter_inverse::distances(const planar_matrix& x, planar_matrix& distances)
{
    const planar_matrix& working = to_working(x);
    whiten(working, distances);
    if (d_undersampled) {
        simd::column_dots(working, working, d_dots);
        values(distances) = values(d_dots) - values(distances);
    }
    if (d_noise_free) {
        simd::multiply(d_floor_whitener, x, d_product);
        simd::column_dots(d_product, d_product, d_dots);
        values(distances) += values(d_dots);
    }
}

void scatter_inverse::design(const planar_matrix& steering, filter_bank& bank)
{
    const planar_matrix& working = to_working(steering);
    whiten(working, d_dots);
    simd::solve(d_factor, d_whitened, d_whitened);
    planar_matrix& filters = d_reduced ? d_product : bank.filters;
    if (d_undersampled) {
        simd::multiply(d_weighted, d_whitened, filters);
        for_each_line(filters,
                      [&](auto line, index i) { line = values(working, i) - line; });
    } else {
        filters.assign(d_whitened);
    }
    simd::column_dots(working, filters, bank.gains);
    simd::column_dots(d_whitened, d_whitened, bank.training_output);
    if (!d_undersampled) {
        auto output = values(bank.training_output);
        output = (values(bank.gains) - d_loading * output).max(0);
    }

    if (d_reduced && !d_noise_free) {
        // Of a vector in a notch, only rounding error is left.
        simd::column_dots(working, working, d_dots);
        simd::column_dots(steering, steering, d_lengths);
        const auto is_left = values(d_dots) > 1e-8 * values(d_lengths);
        values(bank.gains) = is_left.select(values(bank.gains), 0);
        values(bank.training_output) = is_left.select(values(bank.training_output), 0);
    }

    if (d_reduced)
        simd::multiply_adjoint(d_reduction, filters, bank.filters);
    resized(bank.floor_gains, steering.cols()).setZero();
    if (d_noise_free) {
        simd::multiply(d_floor_whitener, steering, d_working);
        simd::column_dots(d_working, d_working, bank.floor_gains);
        values(bank.gains) += values(bank.floor_gains);
        simd::multiply_adjoint(d_floor_whitener, d_working, d_product);
        for_each_line(bank.filters,
                      [&](auto line, index i) { line += values(d_product, i); });
    }

    auto ceilings = resized(bank.ceilings, steering.cols());
    ceilings.setOnes();
    for (index j = 0; d_real && steering.is_complex() && j < steering.cols(); ++j) {
        const complex unconjugated = unconjugated_gain(steering, bank.filters, j);
        const double gain = values(bank.gains)[j];
        if (std::abs(unconjugated) < (1 - 1e-6) * gain)
            ceilings[j] = (1 + std::abs(unconjugated) / gain) / 2;
    }
}

// q = p - c conj(p) spans the same real plane, and this c makes q^T S^-1 q = 0.
void scatter_inverse::design_for_any_phase(const planar_matrix& steering,
                                           filter_bank& bank)
{
    design(steering, bank);
    if ((values(bank.ceilings) == 1).all())
        return;
    d_circular.assign(steering);
    for (index j = 0; j < steering.cols(); ++j) {
        if (values(bank.ceilings)[j] == 1)
            continue;
        const complex ratio =
            unconjugated_gain(steering, bank.filters, j) / values(bank.gains)[j];
        const complex mirrored = ratio / (1 + std::sqrt(1 - std::norm(ratio)));
        for (index i = 0; i < steering.rows(); ++i) {
            const complex value =
                steering.at(i, j) - mirrored * std::conj(steering.at(i, j));
            d_circular.re(i)[j] = value.real();
            d_circular.im(i)[j] = value.imag();
        }
    }
    design(d_circular, bank);
}

} // namespace gr::clutter::core
