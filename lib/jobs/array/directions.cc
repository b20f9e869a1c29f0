// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/jobs/array/directions.h>

#include "core/screen/screen.h"
#include "core/support/dense.h"
#include "core/support/require.h"
#include "core/support/special_functions.h"
#include "jobs/array/constants.h"
#include "jobs/array/direction_grid.h"
#include "jobs/array/eigenmodes.h"
#include "jobs/array/symmetry.h"
#include "jobs/array/wavefront.h"

#include <boost/math/special_functions/beta.hpp>

#include <map>

namespace gr::clutter::array {

namespace {

constexpr int longest_fit_pause = 63;

struct peak {
    grid_point point;
    double miss;
    double allowed_miss;
    double
        depth; //!< The share of its whole vector that lies outside the signal subspace.
};

//! The peaks that a signal subspace of `dims` modes explains.
struct explanation {
    index dims = 0;
    std::vector<peak> peaks;

    index count() const { return static_cast<index>(peaks.size()); }
};

//! A noise fit that explained nothing is tried again ever more seldom.
struct fit_schedule {
    int pause = 0;
    index countdown = 0;
};

struct window_analysis {
    status_flags flags;
    double snapshots;
    explanation found = {};
    index modes_above_noise = 0;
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
    found.azimuth_deg =
        has_direction ? azimuth : std::numeric_limits<double>::quiet_NaN();
    found.elevation_deg = elevation;
    found.azimuth_sigma_deg = azimuth_sigma;
    found.echo_azimuth_deg = echo_azimuth;
    found.echo_db = echo_db;
    if (!cause.empty())
        found.cause = cause;
    return found;
}

struct direction_finder::workspace {
    matrix<complex> vectors;
    direction_options options;
    direction_grid grid;
    planar_matrix steering = {};
    planar_matrix steering_powers = {};
    std::map<std::tuple<index, index, index, double>, double> misses_by_chance = {};
    std::optional<wavefront_fitter> fitter = {};
    //! The element opposite each, if the array is symmetric about its centre.
    std::vector<index> opposites = {};
    bool may_be_reversed = true;

    eigenmodes modes = {};
    eigenmodes trial_modes = {};
    fit_schedule whole_fits = {};
    fit_schedule centred_fits = {};
    planar_matrix channel_weights = {};
    planar_matrix totals = {};
    planar_matrix analysis = {};
    planar_matrix coordinates = {}; //!< Of each steering vector, in the modes.
    //! Row k: the share of each steering vector that lies in mode k and the weaker ones.
    planar_matrix tails = {};
    planar_matrix reciprocals = {}; //!< Of the spectrum.
    std::vector<grid_point> minima = {};
    std::vector<bearing> bearings = {};
    std::vector<wavefront> wavefronts = {};

    void project(index dims);
    Eigen::VectorXcd coordinates_of(index id) const;
    bool has_gap_after(index dims) const;
    double miss_by_chance(index dims, index found, double chance);
    double allowed_miss(index dims, index found);
    bool is_alias(index id, index other) const;
    explanation explain_minima(index dims);
    explanation explain_by(index dims);
    explanation explain(double snapshots);
    explanation explain_beside_diffuse(double snapshots);
    void level_lone_channel();
    explanation explain_with_own_noise(double snapshots, fit_schedule& fits);
    window_analysis
    analyse(matrix_in<complex> covariance, double snapshots, fit_schedule& fits);
    index count_plane_waves(const explanation& found);
    window_analysis analyse_beside_constant(matrix_in<complex> covariance,
                                            double snapshots,
                                            const centred_covariance<complex>& centred);
    void scan(index dims);
    bearing describe(const peak& found, index dims) const;
    Eigen::ArrayXd signal_powers(index dims) const;
    wavefront wavefront_of(const Eigen::VectorXcd& leading, double snapshots) const;
    double visible_slope(index id, index dims) const;
    wavefront wavefront_of(const peak& found, index dims, double snapshots) const;
    std::optional<wavefront> remainder(const explanation& found, double snapshots) const;
    void
    add_sigma(const peak& found, index dims, double snapshots, bearing& result) const;
    void diagnose(const explanation& found, double snapshots);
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
double direction_finder::workspace::miss_by_chance(index dims, index found, double chance)
{
    const auto [entry, is_new] =
        misses_by_chance.try_emplace({ modes.size(), dims, found, chance });
    if (is_new) {
        const double looks = grid.looks(modes.size());
        entry->second =
            boost::math::ibeta_inv(double(modes.size() - dims), double(dims - found),
                                   chance / looks, in_double());
    }
    return entry->second;
}

double direction_finder::workspace::allowed_miss(index dims, index found)
{
    if (options.num_sources)
        return 1;
    if (dims == 1 || has_gap_after(dims))
        return chosen::most_miss;
    return std::min(miss_by_chance(dims, found, chosen::chance_of_ghost),
                    modes.size() >= chosen::large_array ? 1 : chosen::most_miss);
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
        found.peaks.push_back({ minima[best], miss, allowed, depths[best] });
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
    grid.find_minima(values(tails, dims),
                     std::max(chosen::most_miss, allowed_miss(dims, 0)), minima);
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

// No number of sources explains a sky full of diffuse power, and its modes mix with
// theirs. A large array still tells a source from chance, in whichever subspace shows the
// most.
explanation direction_finder::workspace::explain_beside_diffuse(double snapshots)
{
    project(modes.size() - 1);
    explanation best;
    for (index dims = std::min(modes.count_above_noise(snapshots), modes.size() / 8);
         dims > 0; --dims) {
        if (explanation found = explain_by(dims); found.count() >= best.count())
            best = std::move(found);
    }
    return best;
}

// A channel that has slipped far, or is very noisy, is a mode by itself. Beside a source,
// it would pass for a second one.
void direction_finder::workspace::level_lone_channel()
{
    const index dims =
        (modes.powers().array() > chosen::clear_gap * modes.powers()[modes.size() - 1])
            .count();
    if (dims >= 2 && dims + 2 <= modes.size())
        modes.level_channel_within(dims);
}

explanation direction_finder::workspace::explain_with_own_noise(double snapshots,
                                                                fit_schedule& fits)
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

    if (fits.countdown-- > 0)
        return plain;
    const int pause = std::exchange(fits.pause, 0);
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
    if (plain.count() == 0 && modes.size() >= chosen::large_array &&
        !options.num_sources) {
        trial_modes = modes;
        modes.fit_noise(first, snapshots);
        if (explanation found = explain_beside_diffuse(snapshots); found.count() > 0)
            return found;
        std::swap(modes, trial_modes);
        plain = explain(snapshots);
    }
    fits.countdown = pause;
    fits.pause = std::min(2 * pause + 1, longest_fit_pause);
    return plain;
}

window_analysis direction_finder::workspace::analyse(matrix_in<complex> covariance,
                                                     double snapshots,
                                                     fit_schedule& fits)
{
    const status_flags flags =
        options.forward_backward
            ? modes.assign((covariance + covariance(opposites, opposites).conjugate()) /
                               2,
                           float_rounding, snapshots)
            : modes.assign(covariance, float_rounding, snapshots);
    if (modes.channels().size() < 2)
        return { flags | status::no_estimate, snapshots };
    if (!options.num_sources)
        level_lone_channel();
    explanation found = explain_with_own_noise(snapshots, fits);
    return { flags, snapshots, std::move(found), modes.count_above_noise(snapshots) };
}

//! The peaks that fit better than a receiver's offsets would by chance.
index direction_finder::workspace::count_plane_waves(const explanation& found)
{
    index count = 0;
    while (
        count < found.count() &&
        found.peaks[count].miss <
            std::min(miss_by_chance(found.dims, count, chosen::chance_of_false_carrier),
                     chosen::close_miss))
        ++count;
    return count;
}

// A constant is a carrier at 0 Hz if it is a plane wave, and else the receiver's offsets.
window_analysis direction_finder::workspace::analyse_beside_constant(
    matrix_in<complex> covariance,
    double snapshots,
    const centred_covariance<complex>& centred)
{
    // A constant is no loss of independent noise, so the centred size holds for both.
    snapshots = std::max({ 1.0, snapshots, centred.snapshots });
    window_analysis whole = analyse(covariance, snapshots, whole_fits);
    const index plane_waves = count_plane_waves(whole.found);
    if (plane_waves >= std::max<index>(whole.modes_above_noise, 1))
        return whole;
    window_analysis rest =
        analyse(centred.covariance, std::max(1.0, centred.snapshots), centred_fits);
    const bool has_carrier =
        options.num_sources ? rest.modes_above_noise <
                                  std::min(*options.num_sources, whole.modes_above_noise)
                            : rest.found.count() < plane_waves;
    if (has_carrier)
        return analyse(covariance, snapshots, whole_fits);
    if (rest.modes_above_noise < whole.modes_above_noise)
        rest.flags |= status::unexplained_power;
    return rest;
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
    const Eigen::ArrayXd signals = signal_powers(dims);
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

Eigen::ArrayXd direction_finder::workspace::signal_powers(index dims) const
{
    return (modes.powers().head(dims).array() - modes.noise(dims))
        .max(1e-6 * modes.noise(dims));
}

//! \param leading The source's coordinates in the leading modes, times its amplitude.
wavefront direction_finder::workspace::wavefront_of(const Eigen::VectorXcd& leading,
                                                    double snapshots) const
{
    const index dims = leading.size();
    const Eigen::ArrayXd signals = signal_powers(dims);
    const double variance =
        (leading.array().abs2() * modes.powers().head(dims).array() / signals.square())
            .sum() *
        modes.noise(dims) / (leading.squaredNorm() * snapshots);
    const Eigen::VectorXcd vector = modes.synthesis(leading);
    const double power = vector.squaredNorm() / double(modes.size());
    return { vector.normalized(), 1 / variance, 1, power,
             power / modes.channel_noise(dims) };
}

//! The share of the step to the next azimuth's vector that the other sources leave.
double direction_finder::workspace::visible_slope(index id, index dims) const
{
    const Eigen::VectorXcd here = coordinates_of(id).normalized();
    Eigen::VectorXcd step = coordinates_of(grid.beside(id, 0));
    step -= here * here.dot(step);
    return std::max(1e-6, step.tail(step.size() - dims).squaredNorm() /
                              (step.squaredNorm() + 1e-300));
}

wavefront direction_finder::workspace::wavefront_of(const peak& found,
                                                    index dims,
                                                    double snapshots) const
{
    wavefront wave = wavefront_of(modes.analysis().leftCols(dims).adjoint() *
                                      grid.vector_at(vectors, found.point),
                                  snapshots);
    const double visible = dims == 1 ? 1 : visible_slope(found.point.id, dims);
    wave.weight *= visible;
    wave.dilution = double(modes.size() - 1) / (double(modes.size() - dims) * visible);
    return wave;
}

// Beside the peaks' vectors, only the source that they leave unexplained is seen. What
// the covariance correlates with that part is the whole of its vector.
std::optional<wavefront> direction_finder::workspace::remainder(const explanation& found,
                                                                double snapshots) const
{
    const index dims = found.dims;
    if (found.count() >= dims)
        return std::nullopt;
    matrix<complex> known(dims, found.count());
    for (index k = 0; k < found.count(); ++k)
        known.col(k) = modes.analysis().leftCols(dims).adjoint() *
                       grid.vector_at(vectors, found.peaks[k].point);
    const Eigen::VectorXd signals = signal_powers(dims);
    Eigen::VectorXcd seen = Eigen::VectorXcd::Unit(dims, 0);
    if (found.count() > 0) {
        const matrix<complex> beside =
            orthonormal_basis(known, dims).rightCols(dims - found.count());
        seen = beside * hermitian_spectrum<complex>(beside.adjoint() *
                                                    signals.asDiagonal() * beside)
                            .vectors.col(0);
    }
    const Eigen::VectorXcd leading = signals.cwiseProduct(seen);
    const double power = seen.dot(leading).real();
    const wavefront wave = wavefront_of(leading / std::sqrt(power), snapshots);
    if (power < chosen::residue_share * signals[0] ||
        wave.vector.cwiseAbs2().maxCoeff() > chosen::lone_channel_share)
        return std::nullopt;
    return wave;
}

void direction_finder::workspace::add_sigma(const peak& found,
                                            index dims,
                                            double snapshots,
                                            bearing& result) const
{
    const index id = found.point.id;
    const index next = grid.beside(id, 0);
    const double degrees = grid.azimuth_between(id, next);
    if (degrees == 0)
        return;
    const auto freedom = double(2 * modes.size() - 3);
    const double variance = error_variance(wavefront_of(found, dims, snapshots),
                                           found.depth / freedom, freedom);
    const double step = distance_between(coordinates_of(id), coordinates_of(next));
    result.azimuth_sigma =
        std::min(degrees * std::sqrt(variance / std::max(step, 1e-300)), 180.0);
}

//! Looks for an echo or a fault in a lone source that fits badly, or in one without a
//! peak.
void direction_finder::workspace::diagnose(const explanation& found, double snapshots)
{
    const bool is_lone = found.dims == 1 && found.count() == 1;
    const std::optional<wavefront> wave = is_lone
                                              ? wavefront_of(found.peaks[0], 1, snapshots)
                                              : remainder(found, snapshots);
    if (!fitter || !wave ||
        (found.count() == 0 && found.dims > 1 && !fitter->view().is_round) ||
        (is_lone && found.peaks[0].depth < chosen::least_echo_miss +
                                               2 * double(modes.size()) / wave->weight))
        return;
    const wavefront_fit fit =
        fitter->fit(*wave, 1, is_lone ? bearings[0].elevation : std::nullopt);
    const bool is_plain = fit.cause.empty() && !fit.echo_azimuth;
    if (is_lone && is_plain)
        bearings[0].azimuth_sigma = fit.sigma;
    if (is_plain || !fit.is_in_view || (!is_lone && !has_gap_after(found.dims)))
        return;

    bearing& result = is_lone ? bearings[0] : bearings.emplace_back();
    if (!is_lone) {
        (wave->vector.adjoint() * vectors).cwiseAbs2().maxCoeff(&result.id);
        result.position = double(result.id);
        result.power = wave->power;
        result.snr = wave->snr;
    }
    result.fit = 1 - fit.miss;
    result.cause = fit.cause;
    result.has_direction = fit.has_direction;
    const auto if_directed = [&](std::optional<double> value) {
        return fit.has_direction ? value : std::nullopt;
    };
    result.azimuth = if_directed(fit.azimuth);
    result.azimuth_sigma = if_directed(fit.sigma);
    result.elevation =
        fitter->view().has_elevations() ? if_directed(fit.elevation) : std::nullopt;
    result.echo_azimuth = if_directed(fit.echo_azimuth);
    result.echo_db = if_directed(fit.echo_db);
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
    if (has_own && steering.vectors.cols() > 1)
        d_workspace->fitter.emplace(array_manifold(steering),
                                    field_of_view(steering.view->directions));
    if (options.forward_backward || has_own) {
        const std::vector<index>& opposites = d_workspace->opposites =
            opposite_elements(steering.vectors);
        require(!options.forward_backward || !opposites.empty(), "forward_backward",
                "set",
                "off unless each element has one opposite it, as on a uniform line or an "
                "even circle");
        d_workspace->may_be_reversed =
            !opposites.empty() && std::is_sorted(opposites.rbegin(), opposites.rend());
    }
}

status_flags direction_finder::find(matrix_in<complex> covariance,
                                    double snapshots,
                                    Eigen::Ref<Eigen::VectorXf> spectrum,
                                    const centred_covariance<complex>* centred)
{
    workspace& work = *d_workspace;
    work.bearings.clear();
    window_analysis window =
        centred != nullptr ? work.analyse_beside_constant(covariance, snapshots, *centred)
                           : work.analyse(covariance, snapshots, work.whole_fits);
    if ((window.flags & status::no_estimate) != 0) {
        spectrum.setConstant(floor_db);
        return window.flags;
    }

    explanation& found = window.found;
    work.scan(found.dims);
    if (work.options.method != spectrum_method::music && found.count() > 0) {
        work.grid.find_minima(values(work.reciprocals),
                              std::numeric_limits<double>::max(), work.minima);
        found = work.explain_minima(found.dims);
    }
    for (const peak& each : found.peaks)
        work.add_sigma(each, found.dims, window.snapshots,
                       work.bearings.emplace_back(work.describe(each, found.dims)));
    work.diagnose(found, window.snapshots);
    // An estimator that reverses this array's elements gives each source a mirror image.
    if (!work.may_be_reversed && found.dims > 1 &&
        covariance.isApprox(covariance.reverse().conjugate(), 1e-7)) {
        for (bearing& each : work.bearings) {
            each.has_direction = false;
            each.azimuth = each.azimuth_sigma = each.elevation = std::nullopt;
            each.cause = "averaged in the wrong order";
        }
    }
    std::sort(work.bearings.begin(), work.bearings.end(),
              [](const bearing& a, const bearing& b) { return a.power > b.power; });

    simd::decibels_of_reciprocals(work.reciprocals, floor_db, spectrum.data());
    return window.flags;
}

void direction_finder::part(matrix_in<complex> covariance,
                            double snapshots,
                            const Eigen::ArrayXd& noise)
{
    workspace& work = *d_workspace;
    work.wavefronts.clear();
    work.modes.assign(covariance, float_rounding, snapshots, noise);
    if (work.modes.channels().size() < 2)
        return;
    work.level_lone_channel();
    explanation found{ work.modes.count_above_noise(snapshots), {} };
    if (found.dims > 1) {
        restart();
        found = work.explain_with_own_noise(snapshots, work.whole_fits);
        found.dims = std::max<index>(found.dims, 1);
    }
    // A lone source's vector is its mode, whatever its direction.
    if (found.dims == 1)
        found.peaks.clear();
    for (const peak& each : found.peaks) {
        wavefront& wave =
            work.wavefronts.emplace_back(work.wavefront_of(each, found.dims, snapshots));
        const bearing described = work.describe(each, found.dims);
        wave.power = described.power;
        wave.snr = described.snr;
    }
    if (auto rest = work.remainder(found, snapshots))
        work.wavefronts.push_back(std::move(*rest));
    std::sort(work.wavefronts.begin(), work.wavefronts.end(),
              [](const wavefront& a, const wavefront& b) { return a.power > b.power; });
}

const std::vector<wavefront>& direction_finder::wavefronts() const
{
    return d_workspace->wavefronts;
}

const matrix<complex>& direction_finder::steering() const { return d_workspace->vectors; }

void direction_finder::restart()
{
    d_workspace->whole_fits = d_workspace->centred_fits = {};
}

const std::vector<bearing>& direction_finder::bearings() const
{
    return d_workspace->bearings;
}

} // namespace gr::clutter::array
