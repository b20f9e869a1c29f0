// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/detect/burst_follower.h"

#include "core/detect/constants.h"

namespace gr::clutter::core {

template <class T>
burst_follower<T>::burst_follower(matrix_in<T> steering, const anmf_options& options)
    : d_steering(steering.colwise().normalized()),
      d_options(options),
      d_last_hits(steering.cols(), -chosen::burst_onset - 1)
{
    d_options.is_stream = false;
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
        const auto has_ended = [&](const burst& each) { return cell > each.deadline; };
        d_bursts.erase(std::remove_if(d_bursts.begin(), d_bursts.end(), has_ended),
                       d_bursts.end());
        for (burst& each : d_bursts) {
            Eigen::Matrix<double, 1, 1> statistic;
            each.detector.test(cells.col(k), statistic);
            if (const double threshold = each.detector.thresholds()[0];
                statistic[0] > threshold) {
                hits.push_back({ cell, each.id, margin(statistic[0], threshold) });
                each.deadline = std::min(cell + chosen::burst_gap,
                                         each.start + chosen::longest_burst);
            }
        }

        const auto own = statistics.col(k).array();
        if (!(own > thresholds).any())
            continue;
        index id = 0;
        own.binaryExpr(thresholds, &margin).maxCoeff(&id);
        const auto is_alike = [&](const burst& each) {
            return std::norm(d_steering.col(each.id).dot(d_steering.col(id))) >
                   chosen::same_target;
        };
        if (cell - d_last_hits[id] <= chosen::burst_onset &&
            d_bursts.size() < chosen::most_bursts &&
            std::none_of(d_bursts.begin(), d_bursts.end(), is_alike)) {
            d_bursts.push_back({ id,
                                 { d_steering.col(id), training.cols(), d_options },
                                 cell,
                                 cell + chosen::burst_onset + d_options.integration });
            d_bursts.back().detector.train(training);
        }
        for (index each = 0; each < own.size(); ++each)
            d_last_hits[each] = own[each] > thresholds[each] ? cell : d_last_hits[each];
    }
}

template class burst_follower<double>;
template class burst_follower<complex>;

} // namespace gr::clutter::core
