// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/detect/burst_follower.h"

#include "core/detect/constants.h"

namespace gr::clutter::core {

template <class T>
burst_follower<T>::burst_follower(matrix_in<T> steering, const anmf_options& options)
    : d_steering(steering.colwise().normalized()),
      d_options(options)
{
    d_options.is_stream = false;
    d_options.pfa = std::min(options.pfa, chosen::burst_pfa);
}

template <class T>
void burst_follower<T>::follow(index first,
                               matrix_in<T> cells,
                               matrix_in<double> statistics,
                               const Eigen::ArrayXd& thresholds,
                               matrix_in<T> training,
                               std::vector<hit>& hits)
{
    for (index k = 0, cell = first; k < cells.cols(); ++k, ++cell) {
        const auto has_ended = [&](const burst& each) {
            return each.credit < 0 || cell > each.start + chosen::longest_burst;
        };
        d_bursts.erase(std::remove_if(d_bursts.begin(), d_bursts.end(), has_ended),
                       d_bursts.end());
        for (burst& each : d_bursts) {
            Eigen::Matrix<double, 1, 1> statistic;
            each.detector.test(cells.col(k), statistic);
            const double threshold = each.detector.thresholds()[0];
            const bool is_hit = statistic[0] > threshold;
            each.credit =
                std::min(each.credit + (is_hit ? 1 : -chosen::miss_cost),
                         chosen::miss_cost * (chosen::burst_gap + d_options.integration));
            if (is_hit)
                hits.push_back({ cell, each.id, margin(statistic[0], threshold) });
        }

        const auto own = statistics.col(k).array();
        if (!(own > thresholds).any())
            continue;
        index id = 0;
        const double best = own.binaryExpr(thresholds, &margin).maxCoeff(&id);
        const auto is_alike = [&](const burst& each) {
            return std::norm(d_steering.col(each.id).dot(d_steering.col(id))) >
                   chosen::same_target;
        };
        if (best > chosen::burst_margin && d_bursts.size() < chosen::most_bursts &&
            std::none_of(d_bursts.begin(), d_bursts.end(), is_alike)) {
            d_bursts.push_back({ id,
                                 { d_steering.col(id), training.cols(), d_options },
                                 cell,
                                 chosen::miss_cost * d_options.integration });
            d_bursts.back().detector.train(training);
        }
    }
}

template class burst_follower<double>;
template class burst_follower<complex>;

} // namespace gr::clutter::core
