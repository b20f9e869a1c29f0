// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/jobs/array/directions.h>

#include "core/support/require.h"

namespace gr::clutter::array {

namespace {

void search(direction_finder& finder,
            matrix_in<complex> covariance,
            double snapshots,
            const centred_covariance<complex>* centred,
            index place,
            job_result& result)
{
    require(covariance.rows() == finder.steering().rows(), "the number of elements",
            covariance.rows(), "the length of the steering vectors, ",
            finder.steering().rows());
    Eigen::VectorXf spectrum(finder.steering().cols());
    const status_flags flags =
        finder.find(covariance, std::max(1.0, snapshots), spectrum, centred);
    result.status |= flags;
    result.frames += (flags & status::no_estimate) == 0 ? 1 : 0;
    for (const bearing& found : finder.bearings())
        result.add(found.to_detection(), place);
}

} // namespace

job_result find_directions(direction_finder& finder,
                           matrix_in<complex> snapshots,
                           index length,
                           const covariance_options& options)
{
    using sample = std::complex<float>;
    const index dim = snapshots.rows();
    covariance_stream<sample> estimator(dim, length, options);
    matrix<complex> covariance(options.dim_out(dim), options.dim_out(dim));
    centred_covariance<complex> centred;
    matrix<sample> window;
    std::vector<const sample*> channels(dim);
    job_result result;
    for (index first = 0; first < snapshots.cols(); first += length) {
        window = snapshots.middleCols(first, std::min(length, snapshots.cols() - first))
                     .cast<sample>();
        for (index i = 0; i < dim; ++i)
            channels[i] = &window(i, 0);
        estimator.keep_last(0);
        estimator.append(channels, dim, window.cols());
        result.status |= estimator.estimate(covariance).status;
        search(finder, covariance, estimator.effective_snapshots(),
               estimator.estimate_centred(centred) ? &centred : nullptr, first, result);
    }
    return result;
}

job_result find_directions_in(direction_finder& finder,
                              matrix_in<complex> covariances,
                              double snapshots)
{
    require(snapshots >= 1, "num_snapshots", snapshots, "at least 1");
    job_result result;
    const index dim = covariances.rows();
    for (index window = 0; (window + 1) * dim <= covariances.cols() && dim > 0; ++window)
        search(finder, covariances.middleCols(window * dim, dim), snapshots, nullptr,
               window, result);
    return result;
}

} // namespace gr::clutter::array
