// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/shrinkage.h>
#include <gnuradio/clutter/core/status.h>
#include <gnuradio/clutter/core/types.h>

#include <optional>
#include <string>

namespace gr::clutter::core {

//! What a caller knows of its data, so that it need not be guessed.
struct screen_options {
    //! The least share of a snapshot's power that a working channel's noise has. A
    //! channel with no more is dead, and a direction that the data leaves empty is given
    //! that much.
    std::optional<double> noise_floor{};
    //! Independent columns that span the directions in which nothing can be, or none.
    //! Once it is stated, no channel is judged, and other empty directions may hold a
    //! target.
    std::optional<matrix<complex>> null_space{};
};

struct CLUTTER_API tyler_options {
    shrinkage_setting shrinkage;
    //! A fit stops once no snapshot's weight is off its fixed point by this fraction.
    double tolerance = 1e-3;

    //! Whether the windows are those of one stream. The rule auto then follows its
    //! earlier choice instead of searching afresh, unless the tolerance is under 1e-4.
    bool is_stream = false;
    screen_options screen{};

    bool may_follow() const { return is_stream && tolerance >= 1e-4; }
    //! Throws std::invalid_argument unless these suit windows of this shape.
    void check(index dim, index snapshots) const;
};

enum class estimator_kind { tyler, sample };

//! "tyler" or "sample".
CLUTTER_API estimator_kind estimator_named(const std::string& name);

enum class structure_kind {
    none,
    automatic, //!< Whichever of the next two is expected to predict new snapshots better.
    low_rank,  //!< A few strong modes over white noise, as jammers give.
    toeplitz,  //!< That of pulses at a steady rate, or of a uniform line.
};

//! "none", "auto", "low_rank" or "toeplitz".
CLUTTER_API structure_kind structure_named(const std::string& name);

struct covariance_options : tyler_options {
    estimator_kind estimator = estimator_kind::tyler;
    //! Averages the estimate R with J conj(R) J, where J reverses the elements.
    bool forward_backward = false;
    //! Averages over all runs of this many neighbouring elements; 0 keeps them all.
    index subarray = 0;
    //! Is given to the estimate before either average.
    structure_kind structure = structure_kind::none;

    index dim_out(index dim) const { return subarray > 0 ? subarray : dim; }
};

struct fit_summary {
    status_flags status = status::no_estimate;
    double shrinkage = 1; //!< The value used.
    int iterations = 0;   //!< Factorisations, those of the shrinkage rule included.
    index rank = 0;       //!< Dimensions that the snapshots span.
    index snapshots = 0;  //!< Those that were usable.
};

/*!
 * Estimates E[x x^H] from a window of snapshots.
 *
 * The default is the regularised Tyler estimator (Hoarau et al., equation 1), scaled to
 * agree with the sample covariance on Gaussian data.
 */
template <class T>
class CLUTTER_API covariance_estimator
{
public:
    //! \param snapshots The usual window length; a shorter window is accepted too.
    //! \param steering  One column, for the rule max_pd only.
    covariance_estimator(index dim,
                         index snapshots,
                         const covariance_options& options = {},
                         matrix_in<T> steering = matrix<T>());

    //! \param covariance Square, of options.dim_out(); zero if the status is no_estimate.
    fit_summary estimate(matrix_in<T> snapshots, matrix_out<T> covariance);

    //! Lets the next window of a stream owe nothing to those before it.
    void restart();

private:
    struct workspace;
    opaque<workspace> d_workspace;
};

} // namespace gr::clutter::core
