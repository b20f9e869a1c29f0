// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/core/covariance_stream.h>

#include "core/screen/serial_correlation.h"
#include "core/support/require.h"
#include "core/tyler/averaging.h"
#include "core/tyler/centring.h"
#include "core/tyler/window_follower.h"

namespace gr::clutter::core {

namespace {

using rule = shrinkage_setting::rule;

//! With fewer snapshots to a value, one window's estimate is a poor start for the next.
constexpr index least_snapshots_per_value = 16;
constexpr int windows_per_redundancy = 16;
//! The sum of a thousand energies nearer to the ends of the 32-bit range may leave it.
constexpr float least_energy = 1e-33F;

} // namespace

template <class Sample>
struct covariance_stream<Sample>::workspace {
    covariance_options options;
    matrix<value> steering;
    planar_floats window;
    index size = 0;

    std::optional<covariance_estimator<value>> estimator;
    bool is_quick = false;
    window_follower follower;
    matrix<value> widened;
    matrix<value> whole; //!< Before any averaging.
    planar_matrix sum;
    planar_floats ones;
    planar_floats energies;

    serial_correlation correlation;
    planar_matrix stretch;
    planar_matrix stretch_energies;
    double last_redundancy = 1;
    index usable = 0;
    index windows = 0;

    window_centring centring;
    std::optional<covariance_stream> centred;

    void configure(covariance_options chosen);
    std::optional<fit_summary> estimate_quickly();
    fit_summary estimate_in_full();
    double redundancy();
};

template <class Sample>
void covariance_stream<Sample>::workspace::configure(covariance_options chosen)
{
    chosen.is_stream = true;
    const rule kind = chosen.shrinkage.kind();
    const bool quick = chosen.may_follow() && chosen.structure == structure_kind::none &&
                       (kind == rule::fixed || kind == rule::leave_one_out) &&
                       (chosen.estimator == estimator_kind::sample ||
                        window.cols() >= least_snapshots_per_value * window.rows());
    // The follower hands over only what needs a search, and the averaging is done here.
    covariance_options full = chosen;
    full.is_stream = !quick;
    full.forward_backward = false;
    full.subarray = 0;
    require_between("subarray", chosen.subarray, 0, window.rows());
    estimator = covariance_estimator<value>(window.rows(), window.cols(), full, steering);
    options = chosen;
    is_quick = quick;
    follower.forget();
    centred.reset();
}

template <class Sample>
std::optional<fit_summary> covariance_stream<Sample>::workspace::estimate_quickly()
{
    if (options.estimator == estimator_kind::tyler) {
        const std::optional<fit_summary> fit = follower.estimate(window, sum);
        if (fit)
            store_hermitian<value>(sum, follower.scale(), whole);
        return fit;
    }
    simd::column_dots(window, window, energies);
    if (!simd::reciprocals(energies, least_energy, energies))
        return std::nullopt;
    simd::scatter(window, ones, sum);
    return store_sample_covariance<value>(sum, size, options.shrinkage, whole);
}

template <class Sample>
fit_summary covariance_stream<Sample>::workspace::estimate_in_full()
{
    widened.resize(window.rows(), window.cols());
    store<value>(window, widened.leftCols(size));
    const fit_summary fit = estimator->estimate(widened.leftCols(size), whole);
    // Real data in a complex stream has other laws.
    if (is_quick && size == window.cols() &&
        (!is_complex<value> || !std::as_const(whole).imag().isZero(0) ||
         whole.rows() == 1)) {
        load(whole, sum);
        follower.adopt(sum, fit, options);
    }
    return fit;
}

//! How many snapshots count as an independent one, from the start of the window.
template <class Sample>
double covariance_stream<Sample>::workspace::redundancy()
{
    constexpr index stretch_values = 1024;
    const index dim = window.rows();
    load(whole, sum);
    const double power = trace(sum);
    sum.add_to_diagonal(1e-9 * power);
    if (usable < std::max<index>(16, 2 * dim) || !simd::cholesky(sum))
        return 1;
    // Without noise, the correlation is the signals' own, and nothing can pass for them.
    for (index i = 0; i < dim; ++i) {
        if (std::pow(sum.re(i)[i], 2) < 1e-8 * power &&
            std::real(whole(i, i)) > 1e-8 * power)
            return 1;
    }

    // Whitened, so that the noise counts and not the strongest source; and of unit
    // length, so that no burst rules. Bad snapshots drop out.
    copy_columns(window, std::min(usable, std::max<index>(64, stretch_values / dim)),
                 stretch);
    simd::whiten(sum, stretch, stretch, stretch_energies);
    auto scales = values(stretch_energies);
    scales = scales.unaryExpr(
        [](double energy) { return is_usable(energy) ? 1 / std::sqrt(energy) : 0; });
    for_each_line(
        stretch, [&](auto line, index) { line = (scales > 0).select(line * scales, 0); });
    scales = scales.sign();
    correlation.assign(stretch, stretch_energies, double(dim));
    return std::min(correlation.redundancy(), double(usable));
}

template <class Sample>
covariance_stream<Sample>::covariance_stream(index dim,
                                             index length,
                                             const covariance_options& options,
                                             matrix_in<value> steering)
    : d_workspace(new workspace())
{
    require_estimator_size(dim, length);
    workspace& work = *d_workspace;
    work.steering = steering;
    work.window.resize(dim, length, is_complex<value>);
    work.whole.resize(dim, dim);
    resized(work.ones, length).setOnes();
    work.configure(options);
}

template <class Sample>
void covariance_stream<Sample>::set_shrinkage(const shrinkage_setting& shrinkage)
{
    covariance_options options = d_workspace->options;
    options.shrinkage = shrinkage;
    d_workspace->configure(options);
}

template <class Sample>
void covariance_stream<Sample>::restart()
{
    d_workspace->follower.forget();
    d_workspace->estimator->restart();
    d_workspace->windows = 0;
    if (d_workspace->centred)
        d_workspace->centred->restart();
}

template <class Sample>
index covariance_stream<Sample>::append(const std::vector<const Sample*>& channels,
                                        index step,
                                        index count)
{
    workspace& work = *d_workspace;
    count = std::min(count, work.window.cols() - work.size);
    for (index i = 0; i < work.window.rows(); ++i) {
        if constexpr (is_complex<value>)
            simd::deinterleave(channels[i], step, count, work.window.re(i) + work.size,
                               work.window.im(i) + work.size);
        else
            values(work.window, i).segment(work.size, count) =
                Eigen::ArrayXf::Map(channels[i], count, Eigen::InnerStride<>(step));
    }
    work.size += count;
    return count;
}

template <class Sample>
index covariance_stream<Sample>::size() const
{
    return d_workspace->size;
}

template <class Sample>
void covariance_stream<Sample>::keep_last(index count)
{
    workspace& work = *d_workspace;
    const index dropped = std::max<index>(work.size - count, 0);
    work.size -= dropped;
    if (dropped > 0 && work.size > 0)
        for_each_line(work.window, [&](auto line, index) {
            std::copy_n(line.data() + dropped, work.size, line.data());
        });
}

template <class Sample>
index covariance_stream<Sample>::unusable_among_last(index count) const
{
    const workspace& work = *d_workspace;
    if (work.usable == work.size)
        return 0;
    return count_unusable<value>(work.widened.middleCols(work.size - count, count));
}

template <class Sample>
fit_summary covariance_stream<Sample>::estimate(matrix_out<value> covariance)
{
    workspace& work = *d_workspace;
    const auto quick = work.is_quick && work.size == work.window.cols()
                           ? work.estimate_quickly()
                           : std::nullopt;
    const fit_summary fit = quick ? *quick : work.estimate_in_full();
    work.usable = fit.snapshots;

    if (work.windows++ % windows_per_redundancy == 0 && fit.snapshots > 0)
        work.last_redundancy = work.redundancy();
    apply_averages<value>(work.whole, work.options.forward_backward, covariance);
    return fit;
}

template <class Sample>
double covariance_stream<Sample>::effective_snapshots() const
{
    return double(d_workspace->usable) / d_workspace->last_redundancy;
}

template <class Sample>
bool covariance_stream<Sample>::estimate_centred(centred_covariance<value>& centred)
{
    workspace& work = *d_workspace;
    const index dim = work.window.rows();
    load(work.whole, work.sum);
    if (!work.centring.find_mean(work.window, work.size, work.sum))
        return false;
    if (!work.centred)
        work.centred.emplace(dim, work.window.cols(), work.options, work.steering);
    work.centring.subtract_mean(work.window, work.centred->d_workspace->window);
    work.centred->d_workspace->size = work.size;
    centred.covariance.resize(work.options.dim_out(dim), work.options.dim_out(dim));
    const fit_summary fit = work.centred->estimate(centred.covariance);
    centred.snapshots = work.centred->effective_snapshots();
    return (fit.status & status::no_estimate) == 0;
}

template class covariance_stream<float>;
template class covariance_stream<std::complex<float>>;

} // namespace gr::clutter::core
