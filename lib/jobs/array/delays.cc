// SPDX-License-Identifier: GPL-3.0-or-later

#include "jobs/array/delays.h"

#include "core/support/numerics.h"
#include "core/support/require.h"
#include "jobs/array/constants.h"
#include "jobs/array/offsets.h"

#include "core/support/fft.h"

namespace gr::clutter::array {

namespace {

//! With unit magnitudes, so that no burst rules.
Eigen::VectorXcd phases_of(const Eigen::VectorXcd& samples)
{
    return centred(samples).unaryExpr([](const complex& x) {
        return is_usable(std::norm(x)) ? x / std::sqrt(std::norm(x)) : 0.0;
    });
}

class delay_finder
{
public:
    delay_finder(const Eigen::VectorXcd& reference, index max_delay)
        : d_max_delay(max_delay),
          d_terms(double(reference.size() - 2 * max_delay)),
          d_size(fast_fft_size(reference.size()))
    {
        // Only the middle is used, so that each lag sums as many terms.
        Eigen::VectorXcd middle = phases_of(reference);
        middle.head(max_delay).setZero();
        middle.tail(max_delay).setZero();
        d_reference = transform(middle).conjugate();
    }

    index delay_of(const Eigen::VectorXcd& channel)
    {
        const Eigen::VectorXcd cross =
            transform(phases_of(channel)).cwiseProduct(d_reference);
        const Eigen::ArrayXd match =
            Eigen::VectorXcd(d_fft.inv(cross)).cwiseAbs() / d_terms;
        Eigen::ArrayXd by_lag(2 * d_max_delay + 1);
        by_lag << match.tail(d_max_delay), match.head(d_max_delay + 1);
        const double peak = by_lag.maxCoeff();
        const double by_chance =
            chosen::lag_margin * std::sqrt(std::max(1e-6, 1 - peak * peak) / d_terms);
        const auto at = [&](index lag) { return by_lag[lag + d_max_delay]; };

        // A carrier matches at any lag, and a repeating signal at many: take the least.
        index lag = 0;
        while (at(lag) < peak - by_chance)
            lag = lag > 0 ? -lag : 1 - lag;
        index best = lag;
        for (const index step = lag > 0 ? 1 : -1;
             lag != 0 && std::abs(lag) <= d_max_delay && at(lag) > peak - 2 * by_chance;
             lag += step) {
            if (at(lag) > at(best))
                best = lag;
        }
        return best;
    }

private:
    Eigen::VectorXcd transform(Eigen::VectorXcd samples)
    {
        samples.conservativeResizeLike(Eigen::VectorXcd::Zero(d_size));
        return d_fft.fwd(samples);
    }

    index d_max_delay;
    double d_terms;
    index d_size;
    core::fft d_fft;
    Eigen::VectorXcd d_reference;
};

} // namespace

std::vector<index> measure_delays(matrix_in<complex> snapshots, index max_delay)
{
    const index reference = first_live_channel(snapshots);
    delay_finder finder(snapshots.row(reference), max_delay);
    std::vector<index> delays(snapshots.rows(), 0);
    for (index i = reference + 1; i < snapshots.rows(); ++i)
        delays[i] = finder.delay_of(snapshots.row(i));
    return delays;
}

} // namespace gr::clutter::array
