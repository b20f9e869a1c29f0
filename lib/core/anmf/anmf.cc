// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/core/anmf.h>

#include "core/anmf/anmf_law.h"
#include "core/anmf/constants.h"
#include "core/anmf/integrator.h"
#include "core/anmf/mixture_detector.h"
#include "core/anmf/tail_calibration.h"
#include "core/support/require.h"
#include "core/tyler/tyler_estimator.h"

#include <optional>
#include <vector>

namespace gr::clutter::core {

namespace {

//! Values of cells and statistics that are worked on at once, to stay in the cache.
constexpr index batch_values = 2048;

//! Steering vectors that share one estimate: all of them, or one under max_pd.
struct filter_group {
    index first = 0;
    planar_matrix steering;
    scatter_inverse inverse;
    scatter_inverse::filter_bank bank;
    planar_matrix reciprocal_gains;
    anmf_law law;
    //! The solver's S has a unit loading, where the equation's has the shrinkage.
    double scale = 1;
};

} // namespace

detector_method detector_method_named(const std::string& name)
{
    return choice_named<detector_method>("method", name, { "auto", "anmf" });
}

template <class T>
struct anmf<T>::workspace {
    anmf_options options;
    std::vector<filter_group> groups;
    tyler_estimator estimator;
    std::optional<mixture_detector<T>> mixture;
    //! Whether that serves the present fit. If not, the groups do.
    bool uses_mixture = false;
    bool trained = false;
    bool has_law = false;
    Eigen::ArrayXd thresholds;
    std::optional<tail_calibration> calibration;
    Eigen::ArrayXd scores;
    std::optional<integrator> integration;

    planar_matrix cells;
    planar_matrix distances;
    planar_matrix outputs;
    planar_matrix powers;
    planar_matrix reciprocals;

    fit_summary fit(matrix_in<T> training, bool with_law, const window_place& place);
    void update_thresholds();
    int real_dims() const { return estimator.data().real_dims(); }
    //! `energies` may have no rows.
    status_flags test_batch(matrix_in<T> batch,
                            matrix_out<double> statistics,
                            matrix_out<double> energies);
    //! Zeroes the statistics and the distance of each cell whose distance is not usable.
    status_flags clear_bad_cells(matrix_out<double> statistics);
};

template <class T>
anmf<T>::anmf(matrix_in<T> steering,
              index training_snapshots,
              const anmf_options& options)
    : d_workspace(new workspace())
{
    require_vectors<T>("steering", steering);
    require_between("the length of the steering vectors", steering.rows(), 2,
                    limits::dim);
    require_window("the number of training snapshots", training_snapshots,
                   steering.rows());
    options.check(steering.rows(), training_snapshots);
    require_pfa(options.pfa);
    require_window("integration", options.integration, steering.cols());

    workspace& work = *d_workspace;
    work.options = options;
    work.thresholds.setOnes(steering.cols());
    if (options.integration > 1)
        work.integration.emplace(steering.cols(), options.integration);
    if (!options.is_plain_anmf())
        work.mixture.emplace(steering.colwise().normalized(), options.may_follow());
    const bool one_each = options.shrinkage.kind() == shrinkage_setting::rule::max_pd;
    const index size = one_each ? 1 : steering.cols();
    for (index first = 0; first < steering.cols(); first += size) {
        filter_group& group = work.groups.emplace_back();
        group.first = first;
        load(matrix<T>(steering.middleCols(first, size).colwise().normalized()),
             group.steering);
    }
}

template <class T>
fit_summary
anmf<T>::workspace::fit(matrix_in<T> training, bool with_law, const window_place& place)
{
    estimator.template load<T>(training, options.screen);
    const training_set& data = estimator.data();
    fit_summary total{ data.status(), 0, 0, data.rank(), data.count() };
    thresholds.setOnes();
    trained = data.count() >= 2 && (data.dim() >= 2 || data.is_noise_free());
    has_law = trained && with_law;
    uses_mixture = false;
    if (!trained) {
        total.status |= status::no_estimate;
        total.shrinkage = 1;
        return total;
    }

    for (filter_group& group : groups) {
        const fit_summary summary = estimator.fit(options, group.steering);
        total.status |= summary.status;
        total.iterations += summary.iterations;
        total.shrinkage += summary.shrinkage / double(groups.size());
        uses_mixture = with_law && mixture && mixture->fit(estimator, place);
        if (uses_mixture)
            break;
        group.scale = summary.shrinkage > 0 ? summary.shrinkage : 1;
        group.inverse.assign(estimator.solver());
        // With two values, a vector's real plane would be the whole space.
        if (with_law && mixture && data.dim() > 2)
            group.inverse.design_for_any_phase(group.steering, group.bank);
        else
            group.inverse.design(group.steering, group.bank);
        const auto gains = values(group.bank.gains);
        resized(group.reciprocal_gains, gains.size()) =
            (gains > 0).select(gains.inverse(), 0);
        if (with_law)
            group.law.fit(estimator.solver(), estimator.correlation(), group.bank,
                          options.integration);
    }
    return total;
}

template <class T>
fit_summary anmf<T>::train(matrix_in<T> training, const window_place& place)
{
    workspace& work = *d_workspace;
    fit_summary total = work.fit(training, true, place);
    if (!work.trained)
        return total;
    work.update_thresholds();
    if (total.snapshots < chosen::least_calibrated_snapshots ||
        work.options.pfa < (work.uses_mixture ? chosen::least_mixture_pfa
                                              : chosen::least_calibrated_pfa))
        total.status |= status::uncalibrated;
    return total;
}

template <class T>
fit_summary anmf<T>::train_statistic(matrix_in<T> training)
{
    return d_workspace->fit(training, false, {});
}

template <class T>
clutter_change anmf<T>::change() const
{
    return d_workspace->uses_mixture ? d_workspace->mixture->change()
                                     : clutter_change::unknown;
}

template <class T>
bool anmf<T>::still_fits()
{
    return change() == clutter_change::steady && d_workspace->mixture->still_fits();
}

template <class T>
std::optional<double> anmf<T>::gain_of(matrix_in<T> cells, double effective_size) const
{
    return d_workspace->trained && d_workspace->uses_mixture
               ? d_workspace->mixture->gain_of(cells, effective_size)
               : std::nullopt;
}

template <class T>
double anmf<T>::independent_snapshots()
{
    workspace& work = *d_workspace;
    if (!work.has_law)
        return 0;
    // Without noise, a signal's correlation hides nothing.
    if (work.estimator.data().is_noise_free())
        return double(work.estimator.data().count());
    const double counted = work.mixture ? work.mixture->independent_snapshots() : 0;
    return counted > 0 ? counted : work.estimator.independent_snapshots();
}

template <class T>
void anmf<T>::forget()
{
    d_workspace->trained = d_workspace->has_law = false;
    d_workspace->thresholds.setOnes();
    d_workspace->estimator.restart();
    restart_integration();
}

template <class T>
void anmf<T>::restart_integration()
{
    if (d_workspace->integration)
        d_workspace->integration->restart();
}

template <class T>
void anmf<T>::workspace::update_thresholds()
{
    if (calibration)
        thresholds = calibration->factors();
    else
        thresholds.setOnes();
    if (uses_mixture)
        return mixture->to_thresholds(options.pfa, thresholds);
    for (filter_group& group : groups)
        group.law.to_thresholds(options.pfa,
                                thresholds.segment(group.first, group.steering.cols()));
}

template <class T>
status_flags anmf<T>::workspace::test_batch(matrix_in<T> batch,
                                            matrix_out<double> statistics,
                                            matrix_out<double> energies)
{
    load(batch, cells);
    if (uses_mixture) {
        mixture->test(cells, distances, statistics);
        return clear_bad_cells(statistics);
    }
    status_flags flags = status::ok;
    for (filter_group& group : groups) {
        group.inverse.distances(cells, distances);
        simd::multiply_adjoint(cells, group.bank.filters, outputs);
        simd::scaled_powers(outputs, group.reciprocal_gains, powers);
        const Eigen::Map<const Eigen::ArrayXXd, 0, Eigen::OuterStride<>> by_cell(
            powers.re(), powers.cols(), batch.cols(),
            Eigen::OuterStride<>(powers.stride()));
        auto result = statistics.middleRows(group.first, powers.cols());
        resized(reciprocals, batch.cols()) = values(distances).inverse();
        result = (by_cell.rowwise() * values(reciprocals).transpose()).min(1);
        flags |= clear_bad_cells(result);
        if (energies.rows() > 0)
            energies.middleRows(group.first, powers.cols()).array().rowwise() =
                values(distances).transpose() / group.scale;
    }
    return flags;
}

template <class T>
status_flags anmf<T>::workspace::clear_bad_cells(matrix_out<double> statistics)
{
    status_flags flags = status::ok;
    auto each = values(distances);
    for (index cell = 0; cell < each.size(); ++cell) {
        if (!is_usable(each[cell])) {
            each[cell] = 0;
            statistics.col(cell).setZero();
            flags = status::bad_cells;
        }
    }
    return flags;
}

template <class T>
status_flags anmf<T>::test(matrix_in<T> cells, matrix_out<double> statistics)
{
    matrix<double> no_energies(0, cells.cols());
    return test(cells, statistics, no_energies);
}

template <class T>
status_flags anmf<T>::test(matrix_in<T> cells,
                           matrix_out<double> statistics,
                           matrix_out<double> energies)
{
    if (!d_workspace->trained) {
        statistics.setZero();
        energies.setZero();
        return status::no_estimate;
    }
    const index batch =
        simd::max_lanes * std::max<index>(1, batch_values / simd::max_lanes /
                                                 (cells.rows() + statistics.rows()));
    status_flags flags = status::ok;
    for (index first = 0; first < cells.cols(); first += batch) {
        const index count = std::min(batch, cells.cols() - first);
        flags |= d_workspace->test_batch(cells.middleCols(first, count),
                                         statistics.middleCols(first, count),
                                         energies.middleCols(first, count));
    }
    if (d_workspace->integration)
        d_workspace->integration->apply(statistics);
    return flags;
}

template <class T>
const Eigen::ArrayXd& anmf<T>::thresholds() const
{
    return d_workspace->thresholds;
}

template <class T>
void anmf<T>::set_pfa(double pfa)
{
    require_pfa(pfa);
    d_workspace->options.pfa = pfa;
    if (d_workspace->calibration)
        d_workspace->calibration->aim(pfa, d_workspace->real_dims());
    if (d_workspace->has_law)
        d_workspace->update_thresholds();
}

template <class T>
void anmf<T>::observe(matrix_in<double> statistics)
{
    workspace& work = *d_workspace;
    // Without noise there are no false alarms to learn from.
    if (!work.has_law || work.integration || work.estimator.data().is_noise_free())
        return;
    if (!work.calibration) {
        work.calibration.emplace(statistics.rows());
        set_pfa(work.options.pfa);
    }
    work.scores.resize(statistics.rows());
    for (const auto cell : statistics.colwise()) {
        if (cell.isZero(0))
            continue;
        if (work.uses_mixture) {
            work.mixture->score(cell.array(), work.scores);
        } else {
            for (const filter_group& group : work.groups) {
                const index size = group.steering.cols();
                group.law.score(cell.segment(group.first, size).array(),
                                work.scores.segment(group.first, size));
            }
        }
        work.calibration->observe(work.scores);
    }
}

template <class T>
void anmf<T>::recalibrate(bool is_held)
{
    workspace& work = *d_workspace;
    if (work.calibration && work.calibration->absorb(is_held))
        set_pfa(work.options.pfa);
}

template <class T>
bool anmf<T>::is_calibrated() const
{
    return d_workspace->calibration && d_workspace->calibration->is_complete();
}

template <class T>
void anmf<T>::forget_calibration()
{
    d_workspace->calibration.reset();
    if (d_workspace->mixture)
        d_workspace->mixture->forget_drift();
    set_pfa(d_workspace->options.pfa);
}

template class anmf<double>;
template class anmf<complex>;

} // namespace gr::clutter::core
