// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/anmf_law.h"

#include <boost/math/distributions/students_t.hpp>

namespace gr::clutter::core {

void anmf_law::fit(tyler_solver& solved, const scatter_inverse::filter_bank& bank)
{
    const training_set& data = solved.data();
    const auto count = double(data.count());
    const double leverage = solved.mean_leverage();
    const double spare = count * leverage * (1 - leverage);
    parts = data.parts();

    const auto inverse = solved.traces_of_inverse();
    const double own_share = solved.loading() * (inverse.first - inverse.second) / spare;
    const double spread =
        std::clamp((1 - own_share) * count / ((count - 1) * spare), 0.0, 1.0);
    dof = 1 / (own_share / count + 0.9 * spread * (1 - 2 / count));

    const auto mean =
        (values(bank.training_output) / (values(bank.gains) * count * leverage)).min(1);
    scales = mean / ((1 - leverage) * (1 - mean).square());

    if (data.is_noise_free()) {
        // Outside the training data's span the covariance is known: it is the floor.
        const double rest = std::max(1.0, double(data.complement().rows() - 1));
        scales =
            (values(bank.floor_gains) > values(bank.gains) / 2).select(1 / rest, scales);
        dof = rest;
    }
}

double anmf_law::quantile(double pfa) const
{
    if (parts == 2)
        return dof * std::expm1(-std::log(pfa) / dof);
    namespace math = boost::math;
    using in_double = math::policies::policy<
        math::policies::promote_double<false>,
        math::policies::overflow_error<math::policies::ignore_error>>;
    const double student =
        math::quantile(math::students_t_distribution<double, in_double>(dof), pfa / 2);
    return student * student;
}

} // namespace gr::clutter::core
