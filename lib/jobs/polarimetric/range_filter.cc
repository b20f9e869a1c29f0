// SPDX-License-Identifier: GPL-3.0-or-later

#include "jobs/polarimetric/range_filter.h"

#include "core/support/require.h"

namespace gr::clutter::polarimetric {

namespace {

//! Bounds cells x taps, and so the time and memory of the factors.
constexpr index most_entries = 1 << 19;

} // namespace

sparse_matrix response_matrix(const matrix<complex>& response, index cells)
{
    const bool is_taps = response.cols() == 1;
    require(is_taps || (response.rows() == cells && response.cols() == cells),
            "the shape of range_response",
            std::to_string(response.cols()) + " x " + std::to_string(response.rows()),
            "a list of taps, or ", cells, " x ", cells);
    require(response.rows() * cells <= most_entries, "the length of range_response",
            response.rows(), "at most ", most_entries / cells, " for ", cells, " cells");
    require_vectors<complex>("range_response", response);
    if (!is_taps)
        return response.sparseView();

    index peak = 0;
    response.col(0).cwiseAbs2().maxCoeff(&peak);
    std::vector<Eigen::Triplet<complex, index>> entries;
    for (index cell = 0; cell < cells; ++cell) {
        for (index tap = 0; tap < response.rows(); ++tap) {
            if (const index row = cell + tap - peak; row >= 0 && row < cells)
                entries.emplace_back(row, cell, response(tap, 0));
        }
    }
    sparse_matrix spread(cells, cells);
    spread.setFromTriplets(entries.begin(), entries.end());
    return spread;
}

range_filter::range_filter(const matrix<complex>& response, index cells)
    : d_response(response_matrix(response, cells)),
      d_gram(d_response.adjoint() * d_response)
{
    const double gain = d_response.squaredNorm() / double(cells);
    for (const double noise : { 1e-6, 1e-4, 1e-3, 1e-2, 0.1, 1.0, 10.0 }) {
        candidate& added = d_candidates.emplace_back();
        added.noise = noise * gain;
        added.solver.setShift(added.noise).compute(d_gram);
        added.log_det = added.solver.vectorD().real().array().log().sum();
    }
}

// The frame's covariance in range is taken to be a multiple of H H^H + noise I.
void range_filter::apply(matrix<complex>& values)
{
    d_matched = d_response.adjoint() * values.transpose();
    const double energy = values.squaredNorm();
    double least_cost = std::numeric_limits<double>::infinity();
    d_chosen = nullptr;
    for (const candidate& each : d_candidates) {
        d_trial = each.solver.solve(d_matched);
        const double left =
            energy - std::real(d_matched.reshaped().dot(d_trial.reshaped()));
        const double cost =
            double(values.cols()) * std::log(left / each.noise) + each.log_det;
        if (d_chosen == nullptr || cost < least_cost) {
            least_cost = cost;
            d_chosen = &each;
            d_best.swap(d_trial);
        }
    }
    values = d_best.transpose();
}

Eigen::VectorXcd range_filter::image_of(index cell) const
{
    return d_chosen->solver.solve(matrix<complex>(d_gram.col(cell)));
}

} // namespace gr::clutter::polarimetric
