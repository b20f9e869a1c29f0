// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/jobs/array/directions.h>

#include "core/screen/screen.h"
#include "core/support/require.h"
#include "core/support/special_functions.h"
#include "jobs/array/constants.h"
#include "jobs/array/direction_grid.h"
#include "jobs/array/eigenmodes.h"

#include <boost/math/special_functions/beta.hpp>

#include <map>

namespace gr::clutter::array {

namespace {

constexpr int longest_fit_pause = 63;

struct peak {
    grid_point point;
    double miss;
    double allowed_miss;
};

//! The peaks that a signal subspace of `dims` modes explains.
struct explanation {
    index dims = 0;
    std::vector<peak> peaks;

    index count() const { return static_cast<index>(peaks.size()); }
};

} // namespace

spectrum_method spectrum_method_named(const std::string& name)
{
    return choice_named<spectrum_method>("method", name, { "music", "capon", "beam" });
}

detection bearing::to_detection() const
{
    detection found{ id, fit, least_fit };
    found.position = position;
    found.power_db = decibels(power);
    found.snr_db = decibels(snr);
    found.azimuth_deg = azimuth;
    found.elevation_deg = elevation;
    return found;
}

struct direction_finder::workspace {
    matrix<complex> vectors;
    direction_options options;
    direction_grid grid;
    planar_matrix steering = {};
    planar_matrix steering_powers = {};
    std::map<std::array<index, 3>, double> misses_by_chance = {};

    eigenmodes modes = {};
    eigenmodes trial_modes = {};
    //! A noise fit that explained nothing is tried again ever more seldom.
    int fit_pause = 0;
    index fit_countdown = 0;
    planar_matrix channel_weights = {};
    planar_matrix totals = {};
    planar_matrix analysis = {};
    planar_matrix coordinates = {}; //!< Of each steering vector, in the modes.
    //! Row k: the share of each steering vector that lies in mode k and the weaker ones.
    planar_matrix tails = {};
    planar_matrix reciprocals = {}; //!< Of the spectrum.
    std::vector<grid_point> minima = {};
    std::vector<bearing> bearings = {};

    void project(index dims);
    Eigen::VectorXcd coordinates_of(index id) const;
    bool has_gap_after(index dims) const;
    double allowed_miss(index dims, index found);
    bool is_alias(index id, index other) const;
    explanation explain_minima(index dims);
    explanation explain_by(index dims);
    explanation explain(double snapshots);
    explanation explain_with_own_noise(double snapshots);
    void scan(index dims);
    bearing describe(const peak& found, index dims) const;
};

//! Fills rows 0 to `dims` of the tails.
void direction_finder::workspace::project(index dims)
{
    load(modes.analysis().rowwise().squaredNorm().transpose().eval(), channel_weights);
    simd::multiply(channel_weights, steering_powers, totals);
    load(modes.analysis().leftCols(dims), analysis);
    simd::multiply_adjoint(analysis, steering, coordinates);
    simd::tail_shares(coordinates, totals, tails);
}

Eigen::VectorXcd direction_finder::workspace::coordinates_of(index id) const
{
    return modes.analysis().adjoint().lazyProduct(vectors.col(id));
}

bool direction_finder::workspace::has_gap_after(index dims) const
{
    // The last mode alone may be one quiet channel.
    const double gap =
        dims + 1 == modes.size() ? chosen::widest_noise_spread : chosen::clear_gap;
    return modes.powers()[dims - 1] > gap * modes.powers()[dims];
}

// For a vector unrelated to the modes, the missed share is Beta distributed.
double direction_finder::workspace::allowed_miss(index dims, index found)
{
    if (options.num_sources)
        return 1;
    if (dims == 1 || has_gap_after(dims))
        return chosen::most_miss;
    const auto [entry, is_new] =
        misses_by_chance.try_emplace({ modes.size(), dims, found });
    if (is_new) {
        const double looks = 2 * double(modes.size());
        entry->second =
            boost::math::ibeta_inv(double(modes.size() - dims), double(dims - found),
                                   chosen::chance_of_ghost / looks, in_double());
    }
    return std::min(entry->second, chosen::most_miss);
}

//! Whether two vectors are nearer than the grid could tell, as at a grating lobe.
bool direction_finder::workspace::is_alias(index id, index other) const
{
    const double distance = distance_between(vectors.col(id), vectors.col(other));
    if (id == other || distance > 0.25)
        return id == other;
    double step = 1e-9;
    for (const index node : { id, other }) {
        for (int axis = 0; axis < 2; ++axis)
            step = std::max(step, distance_between(vectors.col(node),
                                                   vectors.col(grid.beside(node, axis))));
    }
    return distance < 1.5 * step;
}

// A peak is judged on the part of its vector that the peaks before it leave, so that the
// near alias of a strong source does not displace a weak one.
explanation direction_finder::workspace::explain_minima(index dims)
{
    const auto nulls = values(tails, dims);
    const auto most = std::min<std::size_t>(minima.size(), 8 * dims);
    std::partial_sort(
        minima.begin(), minima.begin() + std::ptrdiff_t(most), minima.end(),
        [&](const auto& a, const auto& b) { return nulls[a.id] < nulls[b.id]; });
    minima.resize(most);

    matrix<complex> rests(modes.size(), static_cast<index>(most));
    Eigen::ArrayXd depths(rests.cols());
    for (index i = 0; i < rests.cols(); ++i) {
        rests.col(i) = coordinates_of(minima[i].id).normalized();
        depths[i] = std::clamp(grid.value_at(nulls, minima[i]), 0.1 * nulls[minima[i].id],
                               nulls[minima[i].id]);
    }

    explanation found{ dims, {} };
    while (found.count() < std::min(dims, rests.cols())) {
        index best = 0;
        const double miss =
            ((depths + 1e-12) / rests.colwise().squaredNorm().transpose().array())
                .minCoeff(&best);
        const double allowed = allowed_miss(dims, found.count());
        if (!(miss < allowed))
            break;
        found.peaks.push_back({ minima[best], miss, allowed });
        const Eigen::VectorXcd taken = rests.col(best).normalized();
        for (index i = 0; i < rests.cols(); ++i) {
            if (is_alias(minima[i].id, minima[best].id))
                rests.col(i).setZero();
            else
                rests.col(i) -= taken * taken.dot(rests.col(i));
        }
    }
    return found;
}

explanation direction_finder::workspace::explain_by(index dims)
{
    if (dims == 0)
        return {};
    grid.find_minima(values(tails, dims), options.num_sources ? 1 : chosen::most_miss,
                     minima);
    return explain_minima(dims);
}

// On a real array many eigenvalues stand above the noise. Those before a clear gap are
// sources, though perhaps from outside the sector. The rest count only if they are plane
// waves.
explanation direction_finder::workspace::explain(double snapshots)
{
    const index most = options.num_sources
                           ? std::min(*options.num_sources, modes.size() - 1)
                           : modes.count_above_noise(snapshots);
    project(options.method == spectrum_method::music ? std::max<index>(most, 1)
                                                     : modes.size() - 1);
    if (options.num_sources)
        return explain_by(most);

    index clear = most;
    while (clear > 0 && !has_gap_after(clear))
        --clear;
    explanation sure = explain_by(clear);
    for (index dims = most; dims > clear; --dims) {
        explanation found = explain_by(dims);
        if (found.count() - sure.count() >= dims - clear)
            return found;
    }
    return sure;
}

explanation direction_finder::workspace::explain_with_own_noise(double snapshots)
{
    explanation plain = explain(snapshots);
    const index above_noise = modes.count_above_noise(snapshots);
    const auto above = [&](double times) {
        return (modes.powers().array() > times * modes.powers()[modes.size() - 1])
            .count();
    };
    const bool fits_well =
        std::all_of(plain.peaks.begin(), plain.peaks.end(),
                    [](const peak& each) { return each.miss < chosen::close_miss; });
    if (above_noise == 0 ||
        (above_noise <= plain.count() && fits_well && above(chosen::clear_gap) > 0))
        return plain;

    if (fit_countdown-- > 0)
        return plain;
    const int pause = std::exchange(fit_pause, 0);
    const index first = options.num_sources.value_or(above(chosen::widest_noise_spread));
    const index last =
        options.num_sources.value_or(std::min(plain.dims + 1, above_noise));
    for (index sources = first; sources <= last && modes.can_fit_noise(sources);
         ++sources) {
        trial_modes = modes;
        trial_modes.fit_noise(sources, snapshots);
        const index left = trial_modes.count_above_noise(snapshots);
        if (left <= sources) {
            if (left == above_noise && left == plain.count())
                return plain;
            std::swap(modes, trial_modes);
            return explain(snapshots);
        }
    }
    fit_countdown = pause;
    fit_pause = std::min(2 * pause + 1, longest_fit_pause);
    return plain;
}

void direction_finder::workspace::scan(index dims)
{
    auto valleys = resized(reciprocals, vectors.cols());
    if (options.method == spectrum_method::music) {
        valleys = values(tails, std::max<index>(dims, 1));
        return;
    }
    const bool is_capon = options.method == spectrum_method::capon;
    valleys.setZero();
    double weight = 0;
    for (index k = 0; k < modes.size(); ++k) {
        const double power = modes.powers()[k] / modes.powers()[0];
        const double next = is_capon ? 1 / power : power;
        valleys += (next - std::exchange(weight, next)) * values(tails, k);
    }
    if (!is_capon)
        valleys = valleys.max(float_rounding).inverse();
}

// Capon's power within the signal subspace. A loading of a tenth of the power itself
// keeps a strong source from cancelling itself when its vector is slightly off.
bearing direction_finder::workspace::describe(const peak& found, index dims) const
{
    constexpr int refinements = 8;
    const index id = found.point.id;
    const Eigen::ArrayXd shares = coordinates_of(id).head(dims).array().abs2();
    const Eigen::ArrayXd signals = (modes.powers().head(dims).array() - modes.noise(dims))
                                       .max(1e-6 * modes.noise(dims));
    double power = (shares * signals).sum() / shares.sum();
    for (int pass = 0; pass < refinements; ++pass)
        power = shares.sum() / (shares / (signals + power / 10)).sum() - power / 10;

    bearing result{};
    grid.describe(found.point, result);
    result.power = power * vectors.col(id).squaredNorm() /
                   (coordinates_of(id).squaredNorm() * double(vectors.rows()));
    result.snr = result.power / modes.channel_noise(dims);
    result.fit = 1 - found.miss;
    result.least_fit = 1 - found.allowed_miss;
    return result;
}

direction_finder::direction_finder(const steering_bank<complex>& steering,
                                   const Eigen::Matrix2Xd& angles,
                                   const direction_options& options)
{
    require_vectors<complex>("steering", steering.vectors);
    const index dim = steering.vectors.rows();
    require_between("the length of the steering vectors", dim, 2, limits::dim);
    if (options.num_sources)
        require_between("num_sources", *options.num_sources, 1, dim - 1);

    const bool has_own = angles.cols() == 0 && steering.view;
    d_workspace =
        new workspace{ steering.vectors, options,
                       direction_grid(steering.vectors,
                                      has_own ? steering.view->directions : angles) };
    load(steering.vectors, d_workspace->steering);
    load(steering.vectors.cwiseAbs2(), d_workspace->steering_powers);
}

status_flags direction_finder::find(matrix_in<complex> covariance,
                                    double snapshots,
                                    Eigen::Ref<Eigen::VectorXf> spectrum)
{
    workspace& work = *d_workspace;
    work.bearings.clear();
    const status_flags flags = work.modes.assign(covariance, float_rounding, snapshots);
    if (work.modes.channels().size() < 2) {
        spectrum.setConstant(floor_db);
        return flags | status::no_estimate;
    }

    explanation found = work.explain_with_own_noise(snapshots);
    work.scan(found.dims);
    if (work.options.method != spectrum_method::music && found.count() > 0) {
        work.grid.find_minima(values(work.reciprocals),
                              std::numeric_limits<double>::max(), work.minima);
        found = work.explain_minima(found.dims);
    }
    for (const peak& each : found.peaks)
        work.bearings.push_back(work.describe(each, found.dims));
    std::sort(work.bearings.begin(), work.bearings.end(),
              [](const bearing& a, const bearing& b) { return a.power > b.power; });

    simd::decibels_of_reciprocals(work.reciprocals, floor_db, spectrum.data());
    return flags;
}

const matrix<complex>& direction_finder::steering() const { return d_workspace->vectors; }

void direction_finder::restart()
{
    d_workspace->fit_countdown = d_workspace->fit_pause = 0;
}

const std::vector<bearing>& direction_finder::bearings() const
{
    return d_workspace->bearings;
}

} // namespace gr::clutter::array
