// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/screen/screen.h"

#include "core/screen/constants.h"
#include "core/support/dense.h"
#include "core/support/numerics.h"

namespace gr::clutter::core {

namespace {

//! \param original Gives the first live channel that one is a multiple of, or itself.
template <class IsLive, class Original>
void judge(index dim,
           const IsLive& is_live,
           const Original& original,
           channel_verdict& verdict)
{
    auto& [live, distinct, single] = verdict;
    live.clear();
    distinct.clear();
    single.clear();
    for (index i = 0; i < dim; ++i) {
        if (!is_live(i))
            continue;
        live.push_back(i);
        if (const index first = original(i); first == i) {
            distinct.push_back(i);
            single.push_back(i);
        } else {
            single.erase(std::remove(single.begin(), single.end(), first), single.end());
        }
    }
    // A few twins are faults of the hardware. When most repeat, they carry one signal.
    if (distinct.size() < 2 || 2 * distinct.size() < live.size())
        distinct = single = live;
}

double dead_power(const Eigen::Ref<const Eigen::ArrayXd>& powers, double share)
{
    // The median costs more than the rest, and is seldom needed.
    return powers.minCoeff() > share * powers.maxCoeff()
               ? 0
               : std::max(0.0, share * median(powers));
}

template <class T>
bool is_unplugged(matrix_in<T> covariance,
                  const Eigen::ArrayXd& powers,
                  index i,
                  double snapshots)
{
    // By the lower median, since good channels must not pass for quiet beside noisy ones.
    const bool is_quiet =
        (chosen::unplugged_share * powers > powers[i]).count() > powers.size() / 2;
    const double by_chance = std::clamp(chosen::common_significance / snapshots,
                                        chosen::least_common, chosen::most_common);
    return is_quiet &&
           (covariance.col(i).array().abs2() > by_chance * powers[i] * powers).count() <=
               1;
}

template <class T>
bool is_notch(matrix_in<T> empty)
{
    const index dim = empty.rows();
    const bool holds_constant =
        empty.colwise().sum().squaredNorm() > (1 - 1e-6) * double(dim);
    return holds_constant && 4 * empty.cols() <= dim &&
           (empty.cols() == 1 || dim - empty.cols() > chosen::most_noise_free_signals);
}

} // namespace

std::vector<index> channel_verdict::distinct_unless_few(index dim) const
{
    return 2 * index(distinct.size()) > dim ? distinct : first_indices(dim);
}

template <class T>
channel_verdict screen_channels(matrix_in<T> covariance, std::optional<double> snapshots)
{
    const Eigen::ArrayXd powers = covariance.diagonal().real();
    const double dead =
        dead_power(powers, snapshots ? chosen::switched_off_share
                                     : chosen::dead_share * double(powers.size()));
    const auto is_live = [&](index i) {
        return powers[i] > dead &&
               !(snapshots > 0.0 && is_unplugged<T>(covariance, powers, i, *snapshots));
    };
    const auto difference = [&](index i, index j) {
        return 1 - std::norm(covariance(i, j) / powers[i]) * powers[i] / powers[j];
    };
    channel_verdict verdict;
    const auto original = [&](index i) {
        const auto twin =
            std::find_if(verdict.distinct.begin(), verdict.distinct.end(),
                         [&](index j) { return difference(i, j) < float_rounding; });
        return twin == verdict.distinct.end() ? i : *twin;
    };
    judge(powers.size(), is_live, original, verdict);

    // A strong source makes all channels nearly alike, and some of them twins by chance.
    if (verdict.distinct.size() < verdict.live.size() &&
        difference(verdict.distinct[0], verdict.distinct[1]) <
            chosen::twin_contrast * float_rounding)
        verdict.distinct = verdict.single = verdict.live;
    return verdict;
}

const channel_verdict& screen_channels(const planar_matrix& snapshots,
                                       const screen_options& known,
                                       repeat_finder& repeats,
                                       channel_verdict& verdict)
{
    repeats.compare_rows(snapshots);
    const std::vector<index>& originals = repeats.originals();
    const Eigen::ArrayXd& powers = repeats.energies();
    const double dead =
        known.noise_floor
            ? *known.noise_floor * powers.sum()
            : dead_power(powers, chosen::dead_share * double(powers.size()));
    judge(
        powers.size(), [&](index i) { return powers[i] > dead; },
        [&](index i) { return powers[originals[i]] > dead ? originals[i] : i; }, verdict);
    return verdict;
}

index first_live_antenna(const Eigen::ArrayXd& powers)
{
    const double dead = dead_power(powers, chosen::switched_off_share);
    return std::find_if(powers.begin(), powers.end() - 1,
                        [&](double power) { return power > dead; }) -
           powers.begin();
}

std::vector<index> toggling_channels(const planar_matrix& x, const planar_matrix& gram)
{
    std::vector<index> channels;
    const double quiet = chosen::toggling_share * trace(gram) / double(x.rows());
    for (index i = 0; i < x.rows(); ++i) {
        if (gram.re(i)[i] == 0 || gram.re(i)[i] > quiet)
            continue;
        index zeros = 0;
        for (index k = 0; k < x.cols(); ++k)
            zeros += x.at(i, k) == 0.0 ? 1 : 0;
        if (2 * zeros > x.cols())
            channels.push_back(i);
    }
    return channels;
}

bool has_full_rank(const planar_matrix& gram, planar_matrix& scratch)
{
    scratch.assign(gram);
    if (!simd::cholesky(scratch))
        return false;
    const double least_pivot = std::sqrt(chosen::dead_share * trace(gram));
    for (index i = 0; i < gram.rows(); ++i) {
        if (scratch.re(i)[i] < least_pivot)
            return false;
    }
    return true;
}

template <class T>
direction_verdict<T>
screen_directions(const matrix<T>& moments, index count, double rounding)
{
    const auto [powers, directions] = hermitian_spectrum(moments);
    const index dim = moments.rows();
    index rank = 1;
    for (; rank < std::min(dim, count); ++rank) {
        // Nearly square data is often nearly singular by chance.
        const double share =
            (dim - rank) * (count - rank) > 2 ? chosen::empty_share : 1e-15;
        if (rounding > 0 ? powers[rank] < rounding * powers.sum() / 2
                         : powers[rank] < share * powers[0] &&
                               powers[rank] < chosen::rank_gap * powers[rank - 1])
            break;
    }
    const auto empty = directions.rightCols(dim - rank);
    const double leftover = rank < dim ? powers[rank] / powers.sum() : 0;
    return { directions.leftCols(rank), empty, is_notch<T>(empty),
             std::max(chosen::least_floor, chosen::floor_over_rounding * leftover) };
}

template channel_verdict screen_channels<double>(matrix_in<double>,
                                                 std::optional<double>);
template channel_verdict screen_channels<complex>(matrix_in<complex>,
                                                  std::optional<double>);
template direction_verdict<double>
screen_directions(const matrix<double>&, index, double);
template direction_verdict<complex>
screen_directions(const matrix<complex>&, index, double);

} // namespace gr::clutter::core
