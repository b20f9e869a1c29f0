// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/anmf/mixture_detector.h"

#include "core/anmf/constants.h"
#include "core/anmf/crowded_cell.h"
#include "core/anmf/tail_calibration.h"
#include "core/support/planar_algebra.h"
#include "core/support/require.h"

#include <boost/math/constants/constants.hpp>

#include <utility>

namespace gr::clutter::core {

namespace {

using boost::math::double_constants::pi;

template <class T>
constexpr int real_dims = is_complex<T> ? 2 : 1;
template <class T>
constexpr double half = real_dims<T> / 2.0;

//! Past this, 32 bits cannot tell the F law from its limit.
constexpr double most_shape = 1e4;

matrix<complex> all_tones(index dim)
{
    const index count = chosen::tones_per_bin * dim;
    return matrix<complex>::NullaryExpr(dim, count, [&](index row, index col) {
        return std::polar(1 / std::sqrt(double(dim)),
                          2 * pi * double(row * col) / double(count));
    });
}

//! The power that a mixture of exponential laws exceeds with the chance exp(-score), or a
//! little less: Newton's method ends below it.
float power_exceeded(const Eigen::ArrayXf& chances,
                     const Eigen::Ref<const Eigen::ArrayXf>& means,
                     float score)
{
    float power = score * (chances * means).sum();
    for (int pass = 0; pass < 2; ++pass) {
        const Eigen::ArrayXf tails = chances * (-power / means).max(-40).exp();
        const float step =
            (std::log(tails.sum()) + score) * tails.sum() / (tails / means).sum();
        power = std::max(power + step, power / 2);
    }
    return power;
}

} // namespace

template <class T>
mixture_detector<T>::mixture_detector(matrix<T> steering, bool follows)
    : d_steering(std::move(steering)),
      d_follows(follows),
      d_spikes(d_steering)
{
    d_bank.quick_until = float(law_score(chosen::rarest_quick_chance, real_dims<T>));
    d_bank.exact_from = float(law_score(chosen::commonest_exact_chance, real_dims<T>));
}

template <class T>
bool mixture_detector<T>::fit(tyler_estimator& estimator, const window_place& place)
{
    d_place = place;
    if (!is_drifting())
        d_spikes.forget();
    if (!d_follows)
        d_drift.forget();
    if (!d_modes.fit(estimator, place.is_latest && is_drifting() ? chosen::fading : 0))
        return false;
    d_texture.fit(d_modes.held_out());
    d_directions = d_modes.directions_of(d_steering);
    d_tone_directions.resize(0, 0);
    design_filters();
    discount_spill();
    measure_outputs();
    design_quick_form();
    d_rest_sums.setZero(d_steering.cols());
    d_cells_summed = 0;
    return true;
}

template <class T>
void mixture_detector<T>::design_filters()
{
    const planar_matrix& variances = d_texture.variances();
    const index dim = variances.cols();
    const index count = variances.rows();
    load(d_directions.transpose(), d_operand);
    simd::narrow(d_operand, d_bank.steering);
    load(d_directions.cwiseAbs2().transpose(), d_shares);

    d_bank.precisions.resize(count, dim, false);
    for_each_line(d_bank.precisions, [&](auto line, index g) {
        line = (half<T> / values(variances, g)).template cast<float>();
    });
    simd::sums_of_logs(variances, d_sums);
    auto log_chances = resized(d_bank.log_chances, count);
    log_chances =
        (d_texture.chances().log() - half<T> * values(d_sums)).template cast<float>();
    const double residual_values = half<T> * double(dim - 1);
    d_bank.prior_scale = chosen::outlier_gain;
    d_bank.posterior_shape = float(chosen::outlier_shape + residual_values);
    d_bank.score_unit =
        float(std::max(residual_values, half<T> * chosen::least_score_unit));

    load_adjoint(variances, d_by_mode);
    simd::multiply(d_shares, d_by_mode, d_gains);
    for_each_line(d_by_mode, [](auto line, index) { line = half<T> / line; });
    simd::multiply(d_shares, d_by_mode, d_product);
    for (planar_floats* each : { &d_bank.reciprocal_gains, &d_bank.log_weights,
                                 &d_bank.slopes, &d_bank.shapes })
        each->resize(d_shares.rows(), count, false);
    const auto outlier_constant = float(outlier_log_constant(residual_values));
    for_each_line(d_bank.reciprocal_gains, [&](auto line, index j) {
        line = values(d_product, j).template cast<float>().max(1e-20F).inverse();
        values(d_bank.log_weights, j) = log_chances + float(half<T>) * line.log();
        values(d_bank.log_weights, j)[count - 1] += outlier_constant;
    });
    log_chances[count - 1] += float(outlier_log_constant(half<T> * double(dim)));
    simd::narrow(d_by_mode, d_bank.by_mode);
}

template <class T>
void mixture_detector<T>::design_quick_form()
{
    simd::narrow(d_shares, d_bank.shares);
    // Drift leaves the fit with most of the cost, and weighs low scores against high
    // ones.
    d_bank.is_all_exact = is_drifting();
    d_bank.squares_by_mode.assign(d_bank.by_mode);
    for_each_line(d_bank.squares_by_mode, [](auto line, index) { line *= line; });

    // The last component is left out, as the closed form has its doubt already.
    const index count = d_texture.chances().size() - 1;
    const Eigen::ArrayXf chances =
        (d_texture.chances().head(count) / d_texture.chances().head(count).sum())
            .template cast<float>();
    for (planar_floats* each :
         { &d_bank.reciprocal_levels, &d_bank.level_variances, &d_bank.loud_precisions })
        each->resize(1, d_shares.rows(), false);
    for (index j = 0; j < d_shares.rows(); ++j) {
        const auto shapes = values(d_bank.shapes, j).head(count);
        const float reciprocal_level =
            (chances * shapes * values(d_bank.slopes, j).head(count)).sum();
        values(d_bank.reciprocal_levels)[j] = reciprocal_level;
        values(d_bank.level_variances)[j] = (chances / shapes).sum();
        const float loud = power_exceeded(
            chances, values(d_bank.reciprocal_gains, j).head(count), d_bank.quick_until);
        values(d_bank.loud_precisions)[j] =
            reciprocal_level * d_bank.quick_until / (float(chosen::loud_margin) * loud);
    }
}

// A vector's part along a weak mode may be only the estimate's error, which spills the
// clutter there too. A filter for loud clutter leans on that part, and gains nothing by
// it.
template <class T>
void mixture_detector<T>::discount_spill()
{
    const modal_powers& training = d_modes.held_out();
    d_operand.assign(d_shares);
    for_each_line(d_operand, [&](auto shares, index) {
        double stronger = 0;
        for (index i = 0; i < shares.size(); ++i) {
            const double error = chosen::spill_margin * training.spill * stronger;
            stronger += i < training.rank ? shares[i] : 0;
            shares[i] = std::max(shares[i] - error, 0.0);
        }
        shares /= std::max(shares.sum(), 1e-20);
    });
    simd::multiply(d_operand, d_by_mode, d_product);
    for_each_line(d_bank.slopes, [&](auto line, index j) {
        line = (values(d_product, j).template cast<float>() *
                values(d_bank.reciprocal_gains, j))
                   .min(1);
    });
}

// Each filter's level is measured on the training, as in a cell-averaging CFAR. So the
// threshold does not rest on the structure being right.
template <class T>
void mixture_detector<T>::measure_outputs()
{
    const planar_matrix& variances = d_texture.variances();
    const planar_matrix& posteriors = d_texture.posteriors();
    const index outliers = variances.rows() - 1;
    const Eigen::ArrayXd strongest = Eigen::ArrayXd::Map(
        variances.re(), variances.rows(), Eigen::InnerStride<>(variances.stride()));
    d_loudness.resize(d_gains.rows(), d_gains.cols(), false);
    for_each_line(d_gains, [&](auto line, index j) {
        line = line.max(1e-20).inverse();
        line[outliers] = 0;
        values(d_loudness, j) = line * strongest;
    });
    simd::multiply(d_gains, posteriors, d_expected_gains);
    simd::multiply(d_loudness, posteriors, d_expected_loudness);
    all_values(d_gains) = all_values(d_gains).square();
    simd::multiply(d_gains, posteriors, d_expected_squares);

    load(d_directions, d_operand);
    simd::multiply_adjoint(d_operand, d_modes.whitened_training(), d_product);
    resized(d_sums, posteriors.cols()).setOnes();
    simd::scaled_powers(d_product, d_sums, d_outputs);

    // An outlier says nothing of a level.
    const auto inliers = (1 - values(posteriors, outliers)).max(1e-9);
    values(d_sums) = 1 / inliers;
    scale_columns(d_expected_gains, d_sums);
    scale_columns(d_expected_loudness, d_sums);
    scale_columns(d_expected_squares, d_sums);
    d_counted = d_modes.recency() * inliers;
    d_counted /= d_counted.sum();
    d_levels.resize(d_outputs.rows());
    d_independent_shares.resize(d_outputs.rows());
    for (index j = 0; j < d_outputs.rows(); ++j)
        find_level(j);
    resized(d_operand, strongest.size()) = strongest.log();
    simd::multiply(d_operand, posteriors, d_sums);
    d_drift.observe(d_outputs, values(d_sums), d_place.renewed, half<T>,
                    independent_snapshots());
    d_independent_shares /= d_counted.square().sum();
    for (index j = 0; j < d_outputs.rows(); ++j)
        set_tail(j);
}

template <class T>
void mixture_detector<T>::find_level(index vector)
{
    auto outputs = values(d_outputs, vector);
    d_independent_shares[vector] = d_modes.hold_out(values(d_shares, vector), outputs);
    const auto outliers =
        values(d_texture.posteriors(), d_texture.posteriors().rows() - 1);
    outputs *= values(d_expected_gains, vector);

    // A target in the training counts for no more than strong clutter.
    const double most = chosen::most_output / half<T>;
    const double rough = (d_counted * outputs.min(most)).sum();
    outputs = outputs.min(most * std::max(rough, 1.0));
    d_levels[vector] = std::max((d_counted * outputs).sum(), 1e-6);
    outputs = (outputs * (1 / d_levels[vector])).max(1e-6);
    outputs += outliers * (1 - outputs);
}

template <class T>
void mixture_detector<T>::set_tail(index vector)
{
    const auto outputs = values(d_outputs, vector);
    const double level = d_levels[vector];
    const double effective_size = d_independent_shares[vector];

    // What a snapshot's unknown texture absorbs says nothing of the level (Louis,
    // "Finding the observed information matrix when using the EM algorithm").
    const auto doubts = (values(d_expected_squares, vector) /
                             values(d_expected_gains, vector).square().max(1e-100) -
                         1)
                            .min(1)
                            .max(0);
    const double response =
        std::max(chosen::least_response,
                 1 - half<T> * level * (d_counted * outputs.square() * doubts).sum());

    // Clutter or noise that the model has missed shows as a trend with the clutter's
    // loudness.
    auto seen = values(d_expected_loudness, vector);
    const double usual = (d_counted * seen).sum();
    seen -= usual;
    const double spread =
        effective_size * (d_counted * seen.square()).sum() + chosen::trend_prior_weight;
    const double trend =
        effective_size * (d_counted * seen * (outputs - 1)).sum() / spread;
    auto louder = values(d_loudness, vector);
    const index outliers = louder.size() - 1;
    louder = (louder - usual).min(0) + (louder - usual - chosen::trend_knee).max(0);
    louder[outliers] = 0;

    // A spectrum that falls gently into the floor is likelier to go on under it.
    const modal_powers& training = d_modes.held_out();
    const double gentleness =
        std::sqrt(training.floors[std::max<index>(training.rank - 1, 0)]);
    auto shapes = values(d_bank.shapes, vector);
    shapes = (half<T> /
              (1 / (effective_size * response) + d_drift.level_variance(vector) +
               gentleness * (louder.square() / spread).min(chosen::most_trend_variance)))
                 .min(most_shape)
                 .template cast<float>();
    shapes[outliers] = 1 / (1 / shapes[outliers] + 1 / d_bank.posterior_shape);
    const double corrected = level > 1 ? std::pow(level, 1 / response) : level;
    values(d_bank.slopes, vector) /=
        (corrected * (1 + trend * louder).max(chosen::least_trend_factor))
            .template cast<float>() *
        shapes;
}

template <class T>
void mixture_detector<T>::test(const planar_matrix& cells,
                               planar_matrix& distances,
                               matrix_out<double> statistics)
{
    simd::multiply(d_modes.whitener(), cells, d_whitened);
    simd::column_dots(d_whitened, d_whitened, distances);
    simd::test_mixture(d_bank, d_whitened, distances, d_scratch, d_results);
    for (index j = 0; j < statistics.rows(); ++j)
        statistics.row(j) =
            (1 - values(d_results.rests, j).template cast<double>()).transpose();
    if (change() == clutter_change::steady) {
        for (index j = 0; j < statistics.rows(); ++j)
            d_rest_sums[j] += values(d_results.rests, j).template cast<double>().sum();
        d_cells_summed += cells.cols();
    }
    if (is_drifting())
        guard_against_spikes(distances, statistics);

    const planar_matrix& variances = d_texture.variances();
    const double loud =
        (is_drifting() ? chosen::crowd_gain_in_drift : chosen::outlier_gain) *
        values(variances, variances.rows() - 1).sum();
    for (index k = 0; k < cells.cols(); ++k) {
        if (!(values(d_results.outlier_odds)[k] >= 1 && values(distances)[k] > loud &&
              is_usable(values(distances)[k])))
            continue;
        const Eigen::VectorX<T> cell = Eigen::VectorX<T>::NullaryExpr(
            d_whitened.rows(), [&](index i) { return get<T>(d_whitened, i, k); });
        if (is_crowded(cell))
            look_into_crowd(cell, statistics.col(k));
    }
}

// Whatever changes in the scene moves the mean score of some filter.
template <class T>
bool mixture_detector<T>::still_fits()
{
    const auto cells = double(std::exchange(d_cells_summed, 0));
    const double by_law = 1 - std::pow(1 + 1 / d_bank.score_unit, -half<T>);
    const double error = std::sqrt((1 / cells + 1 / independent_snapshots()) / half<T>);
    const bool fits =
        (((1 - d_rest_sums / cells) / by_law).log().abs() < chosen::stale_sigmas * error)
            .all();
    d_rest_sums.setZero();
    return fits;
}

template <class T>
void mixture_detector<T>::guard_against_spikes(const planar_matrix& distances,
                                               matrix_out<double> statistics)
{
    d_scores.resize(statistics.rows());
    for (index k = 0; k < statistics.cols(); ++k) {
        if (!is_usable(values(distances)[k]))
            continue;
        score(statistics.col(k).array(), d_scores);
        d_scores /= half<T>;
        d_spikes.apply(d_scores, d_place.cells_follow);
        statistics.col(k) = 1 - (d_scores * (-half<T> / d_bank.score_unit)).exp();
    }
}

//! Whether the strongest steering vector leaves enough of an outlier for another signal.
template <class T>
bool mixture_detector<T>::is_crowded(const Eigen::VectorX<T>& cell) const
{
    const Eigen::VectorX<T> outputs = d_directions.adjoint() * cell;
    return outputs.cwiseAbs2().maxCoeff() <=
           (1 - chosen::least_signal_share) * cell.squaredNorm();
}

template <class T>
void mixture_detector<T>::look_into_crowd(const Eigen::VectorX<T>& cell,
                                          Eigen::Ref<Eigen::VectorXd> statistics)
{
    parted_signals best = part_signals(cell, d_directions, d_directions);
    Eigen::ArrayXd& scores = best.by_vector;
    if constexpr (is_complex<T>) {
        // A tone between two Doppler bins would take many of them to explain.
        if (d_tone_directions.size() == 0)
            d_tone_directions = d_modes.directions_of(all_tones(d_steering.rows()));
        const parted_signals tones = part_signals(cell, d_tone_directions, d_directions);
        if (tones.surprise > best.surprise)
            best = tones;
    } else {
        scores -= (pi * scores).log1p() / 2;
    }
    statistics = statistics.array().max(1 - (-scores / d_bank.score_unit).exp());
}

template <class T>
void mixture_detector<T>::score(const Eigen::Ref<const Eigen::ArrayXd>& statistics,
                                Eigen::Ref<Eigen::ArrayXd> scores)
{
    // Where it matters a statistic has only 32 bits, and their logarithm is far quicker.
    d_logs = (1 - statistics).template cast<float>();
    d_logs = d_logs.max(1e-30F).log() * -d_bank.score_unit;
    scores = d_logs.cast<double>().max(0);
}

template <class T>
void mixture_detector<T>::to_thresholds(double pfa,
                                        Eigen::Ref<Eigen::ArrayXd> factors) const
{
    factors = 1 - (-law_score(pfa, real_dims<T>) / d_bank.score_unit * factors).exp();
}

template class mixture_detector<double>;
template class mixture_detector<complex>;

} // namespace gr::clutter::core
