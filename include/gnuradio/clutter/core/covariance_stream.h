// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/covariance.h>

#include <vector>

namespace gr::clutter::core {

//! The covariance of a window about its mean.
template <class T>
struct centred_covariance {
    matrix<T> covariance;
    double snapshots = 0; //!< Its effective sample size.
};

/*!
 * A covariance_estimator for the windows of a stream of float or std::complex<float>.
 *
 * It holds the window in 32 bits, and starts each long one from the estimate before it.
 * That is several times faster, and agrees to the tolerance; one under 1e-4 turns it off.
 */
template <class Sample>
class CLUTTER_API covariance_stream
{
public:
    using value = wide<Sample>;

    covariance_stream(index dim,
                      index length,
                      const covariance_options& options = {},
                      matrix_in<value> steering = matrix<value>());

    void set_shrinkage(const shrinkage_setting& shrinkage);
    //! Lets the next window owe nothing to those before it.
    void restart();

    /*!
     * Adds up to `count` snapshots, and returns how many had room.
     * \param channels Where the first one's values are; `step` leads to the next.
     */
    index append(const std::vector<const Sample*>& channels, index step, index count);
    index size() const;
    void keep_last(index count);
    index unusable_among_last(index count) const;

    //! As covariance_estimator::estimate(), on the snapshots that are held.
    fit_summary estimate(matrix_out<value> covariance);
    //! About the effective sample size of that window. Oversampling lowers it.
    double effective_snapshots() const;
    /*!
     * Estimates that window again without its mean, which may be a receiver's DC offsets.
     * False if the mean is too weak to pass for a source.
     */
    bool estimate_centred(centred_covariance<value>& centred);

private:
    struct workspace;
    opaque<workspace> d_workspace;
};

} // namespace gr::clutter::core
