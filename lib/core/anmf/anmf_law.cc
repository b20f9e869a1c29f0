// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/anmf/anmf_law.h"

#include "core/anmf/tail_calibration.h"

#include <boost/math/distributions/students_t.hpp>

namespace gr::clutter::core {

// The law is exact when the covariance is known. The terms in 1 / terms and in
// ln(optimism) vanish there; their constants come from a fit to simulations.
void anmf_law::fit(tyler_solver& solved,
                   time_correlation& correlation,
                   const scatter_inverse::filter_bank& bank)
{
    const training_set& data = solved.data();
    d_parts = data.parts();
    const double own = solved.unadapted_leverage();
    const auto leverages = values(correlation.leverages(solved));
    const auto spare = (leverages * (1 - leverages)).max(1e-30);
    const double total = leverages.sum();
    const double total_spare = spare.sum();

    // How much smaller a training snapshot's distance is than a fresh one's.
    const double optimism = total / total_spare;
    const double terms = std::max(2.0, total_spare * total_spare / spare.square().sum());
    const double unadapted = std::clamp(own / total_spare, 0.0, 1.0);
    // The reciprocal of the number of dimensions that the whitened data fills.
    const double spread =
        std::clamp((1 - unadapted) / (total * (1 - 1 / terms)), 1e-6, 0.8);

    const double noise = std::max((1.94 * unadapted - 1.39) / terms, -spread / 2);
    d_dof = 1 / std::max(spread / (1 - spread) * std::pow(optimism, 1 - 2.15 * spread) +
                             noise,
                         spread / 4);

    const auto adapted = (values(bank.training_output) / values(bank.gains)).min(1);
    const auto rest = (1 - adapted / total).max(1e-3);
    d_scales = adapted / (total_spare * rest) *
               (2.2 * ((1 - spread) / rest).log() - 2.2 * spread * std::log(optimism) +
                (5.75 - 9 * unadapted + 5.1 * (1 - adapted)) / terms)
                   .exp();

    if (data.is_noise_free()) {
        // Outside the training data's span the covariance is known: it is the floor.
        d_dof = std::max(1.0, double(data.complement().rows() - 1));
        d_scales = (values(bank.floor_gains) > values(bank.gains) / 2)
                       .select(1 / d_dof, d_scales);
    }
}

void anmf_law::score(const Eigen::Ref<const Eigen::ArrayXd>& statistics,
                     Eigen::Ref<Eigen::ArrayXd> scores) const
{
    const auto odds = statistics / (1 - statistics).max(1e-15);
    scores = d_score_gain * (1 + odds / (d_dof * d_scales).max(1e-300)).min(1e300).log();
}

void anmf_law::to_thresholds(double pfa, Eigen::Ref<Eigen::ArrayXd> factors)
{
    // The score, up to its gain, is ln(1 + F / dof).
    double exponent = -std::log(pfa) / d_dof;
    if (d_parts == 1) {
        namespace policies = boost::math::policies;
        using policy = policies::policy<policies::promote_double<false>,
                                        policies::overflow_error<policies::ignore_error>>;
        const double student = quantile(
            boost::math::students_t_distribution<double, policy>(d_dof), pfa / 2);
        exponent = std::log1p(student * student / d_dof);
    }
    // The gain is dof for complex data. For real data it is exact at this rate alone.
    d_score_gain = law_score(pfa, d_parts) / exponent;
    factors = d_scales * d_dof * ((factors * exponent).exp() - 1);
    // A steering vector that no training snapshot has any part of cannot be judged.
    factors = (factors > 0).select(1 / (1 + factors.inverse()), 1);
}

} // namespace gr::clutter::core
