// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/covariance.h>

#include <algorithm>

namespace gr::clutter::core {

enum class detector_method {
    //! Uses the covariance's structure and a cell's power too. It is the ANMF under
    //! integration, with any shrinkage but auto, and where the training is too little.
    automatic,
    anmf, //!< Exactly Hoarau et al.'s.
};

//! "auto" or "anmf".
CLUTTER_API detector_method detector_method_named(const std::string& name);

struct anmf_options : tyler_options {
    //! The probability of a false alarm for one cell against one steering vector.
    double pfa = 1e-3;
    //! Each statistic joins the latest so many cells' t, as 1 - geometric mean of 1 - t.
    index integration = 1;
    detector_method method = detector_method::automatic;

    //! Whether these settings give the ANMF on any data.
    bool is_plain_anmf() const
    {
        return method == detector_method::anmf || integration > 1 ||
               shrinkage.kind() != shrinkage_setting::rule::leave_one_out;
    }
};

//! Whether clutter changes within a training window.
enum class clutter_change { unknown, steady, drifting };

//! What a stream knows of a training window. The method auto learns from it how fast the
//! clutter changes.
struct window_place {
    //! How many of its snapshots the last window did not hold.
    index renewed = limits::window_values;
    //! Whether it ends at the time of the cells.
    bool is_latest = false;
    //! Whether the cells are the next snapshots of the same stream.
    bool cells_follow = false;
};

//! A statistic over its threshold, on the scale of t / (1 - t).
inline double margin(double statistic, double threshold)
{
    // Without noise, clutter and its threshold are both 1 but for rounding.
    constexpr double rounding = 1e-7;
    return statistic * (1 - threshold) / (std::max(1 - statistic, rounding) * threshold);
}

//! -log10 of the probability of such a statistic from clutter. Either method's tail is
//! nearly a power of 1 - t, which the threshold fixes.
inline double significance(double statistic, double threshold, double pfa)
{
    constexpr double rounding = 1e-8;
    return -std::log10(pfa) * std::log(std::max(1 - statistic, rounding)) /
           std::log(std::clamp(1 - threshold, rounding, 1 - rounding));
}

/*!
 * Tests cells against a bank of steering vectors p. The method anmf is the adaptive
 * normalised matched filter (Hoarau et al., equation 12):
 *
 *     t = |p^H S^-1 x|^2 / ((p^H S^-1 p) (x^H S^-1 x))
 *
 * S is the regularised Tyler estimate from training snapshots. With either method the
 * statistic runs from 0 to 1, and a cell x is a detection when it is above the threshold.
 */
template <class T>
class CLUTTER_API anmf
{
public:
    //! \param training_snapshots The usual number; fewer are accepted too.
    anmf(matrix_in<T> steering,
         index training_snapshots,
         const anmf_options& options = {});

    //! Fits the estimate and the thresholds to snapshots in the order of their arrival.
    fit_summary train(matrix_in<T> training, const window_place& place = {});
    //! What the latest fits have shown. Only the method auto can tell.
    clutter_change change() const;
    //! Whether the clutter is steady, and the cells tested since the fit or the last call
    //! have scored as clutter should.
    bool still_fits();
    /*!
     * The power of these cells over the training's. Empty if chance or a signal explains
     * it, or if the fit is the ANMF's, which ignores power.
     * \param effective_size The cells' effective sample size.
     */
    std::optional<double> gain_of(matrix_in<T> cells, double effective_size) const;
    //! The effective sample size of the latest training, in snapshots.
    double independent_snapshots();
    //! Fits the ANMF without its thresholds, which stay at 1 and cost as much as the fit.
    fit_summary train_statistic(matrix_in<T> training);
    //! Returns to the untrained state: statistics of 0 and thresholds of 1.
    void forget();
    //! Keeps the cells tested so far out of later statistics.
    void restart_integration();

    //! \param statistics Steering vectors x cells.
    status_flags test(matrix_in<T> cells, matrix_out<double> statistics);
    /*!
     * \param energies x^H S^-1 x, in the shape of `statistics`, and 0 for a bad cell. S
     * has the scale of the regularised Tyler equation. For the method anmf only.
     */
    status_flags
    test(matrix_in<T> cells, matrix_out<double> statistics, matrix_out<double> energies);

    //! One for each steering vector.
    const Eigen::ArrayXd& thresholds() const;
    void set_pfa(double pfa);

    /*!
     * Real clutter departs from the model behind the thresholds, and a fit that is held
     * keeps its own error. A stream can correct both: it passes the statistics that
     * test() has just given to observe(), and calls recalibrate() every hundred cells or
     * so. Under integration they do nothing: the weak, lasting targets that it is for
     * would be learnt as clutter.
     */
    void observe(matrix_in<double> statistics);
    //! \param is_held Whether the estimate stays, so that a target never enters it.
    void recalibrate(bool is_held);
    //! Whether enough has been observed to fix the thresholds of a fit that is held.
    bool is_calibrated() const;
    void forget_calibration();

private:
    struct workspace;
    opaque<workspace> d_workspace;
};

} // namespace gr::clutter::core
