// SPDX-License-Identifier: GPL-3.0-or-later

#include "jobs/radar/echoes.h"

#include "core/support/dense.h"
#include "core/support/numerics.h"

#include <boost/math/special_functions/sign.hpp>

namespace gr::clutter::radar {

namespace {

//! Echoes that pass only together were picked from many sets, so each needs this margin
//! for every one of them.
constexpr double joint_margin = 2;
//! A peak with a smaller statistic masks no other.
constexpr double masking_statistic = 0.15;
//! An echo's model is no better than this share of it, so the rest is not searched.
constexpr double least_rest = 1e-3;

//! Each echo takes a dimension from the estimate of the cell's own power.
index most_echoes(const search_grid& grid)
{
    return std::min<index>((grid.dim() + 4) / 6, 6);
}

//! Whether a few separate peaks would pass if each were rid of the others.
bool may_mask_each_other(const search_grid& grid,
                         Eigen::ArrayXd statistics,
                         const Eigen::ArrayXd& thresholds)
{
    double rest = 1;
    for (index count = 1; count <= most_echoes(grid); ++count) {
        index best = 0;
        const double peak = statistics.maxCoeff(&best);
        if (peak < masking_statistic)
            return false;
        rest = std::max(0.0, rest - peak);
        if (count > 1 && margin(peak / (peak + rest), thresholds[best]) > joint_margin)
            return true;
        const search_point top = grid.points()[best];
        for (index i = 0; i < statistics.size(); ++i) {
            const search_point& other = grid.points()[i];
            if (std::abs(other.bin - top.bin) < 1 && std::abs(other.beam - top.beam) < 1)
                statistics[i] = 0;
        }
    }
    return false;
}

class cell_search
{
public:
    cell_search(anmf<complex>& trained,
                const search_grid& grid,
                const Eigen::Ref<const Eigen::VectorXcd>& cell)
        : d_trained(trained),
          d_grid(grid),
          d_cell(cell),
          d_rest(cell)
    {
    }

    std::vector<echo> run(Eigen::ArrayXd statistics, bool may_be_masked)
    {
        const Eigen::ArrayXd& thresholds = d_trained.thresholds();
        const double whole = d_rest_energy = energies(d_cell)[0];
        std::vector<echo> found;
        std::size_t accepted = 0;
        while (static_cast<index>(found.size()) < most_echoes(d_grid) &&
               d_rest_energy > least_rest * whole) {
            index best = 0;
            const bool passes =
                statistics.binaryExpr(thresholds, &margin).maxCoeff(&best) > 1;
            if (!passes && !(may_be_masked && statistics[best] > masking_statistic))
                break;
            const search_point peak = peak_near(d_grid.points()[best]);
            const auto [output, gain] = products(d_grid.steering(peak), d_rest);
            const double statistic = std::clamp(
                std::norm(output[0]) / gain[0] / d_rest_energy, statistics[best], 1.0);
            found.push_back({ peak, statistic, thresholds[best], 0,
                              statistic * d_rest_energy / whole });
            std::vector<echo> fitted = found;
            if (!subtract(fitted))
                break;
            if ((passes && accepted + 1 == found.size()) ||
                pass_together(fitted, accepted)) {
                accepted = found.size();
                for (std::size_t i = 0; i < accepted; ++i) {
                    found[i].power = fitted[i].power;
                    if (found[i].statistic <= found[i].threshold)
                        found[i].statistic = fitted[i].statistic;
                }
            }
            d_rest_energy = energies(d_rest)[0];
            statistics = d_statistics.col(0);
            if (accepted == found.size())
                may_be_masked = may_mask_each_other(d_grid, statistics, thresholds);
        }
        found.resize(accepted);
        return found;
    }

private:
    static bool pass_together(const std::vector<echo>& fitted, std::size_t first)
    {
        return std::all_of(fitted.begin() + first, fitted.end(), [&](const echo& one) {
            return margin(one.statistic, one.threshold) >
                   joint_margin * double(fitted.size() - first);
        });
    }

    //! v^H S^-1 v of each column. It leaves their statistics in d_statistics.
    Eigen::ArrayXd energies(matrix_in<complex> vectors)
    {
        d_statistics.resize(d_trained.thresholds().size(), vectors.cols());
        d_energies.resizeLike(d_statistics);
        d_trained.test(vectors, d_statistics, d_energies);
        return d_energies.row(0).transpose();
    }

    //! v^H S^-1 other for each column v, and v^H S^-1 v, by the polarisation identity.
    std::pair<Eigen::ArrayXcd, Eigen::ArrayXd> products(const matrix<complex>& vectors,
                                                        const Eigen::VectorXcd& other)
    {
        const index count = vectors.cols();
        const double scale = vectors.col(0).norm() / other.norm();
        matrix<complex> sums(vectors.rows(), 3 * count + 1);
        sums << vectors, vectors.colwise() + scale * other,
            vectors.colwise() - complex(0, scale) * other, scale * other;
        const Eigen::ArrayXd all = energies(sums);
        const auto part = [&](index first) {
            return (all.segment(first, count) - all.head(count) - all[3 * count]) /
                   (2 * scale);
        };
        return { part(count) + complex(0, 1) * part(2 * count), all.head(count) };
    }

    //! Climbs by parabolas through the logarithm of the statistic, first wide, then fine.
    search_point peak_near(search_point point)
    {
        const search_point spacing = d_grid.spacing();
        for (const double reach : { 0.5, 0.125 }) {
            const search_point step{ reach * spacing.bin, reach * spacing.beam };
            matrix<complex> around(d_cell.size(), 5);
            around << d_grid.steering(point),
                d_grid.steering({ point.bin - step.bin, point.beam }),
                d_grid.steering({ point.bin + step.bin, point.beam }),
                d_grid.steering({ point.bin, point.beam - step.beam }),
                d_grid.steering({ point.bin, point.beam + step.beam });
            const auto [outputs, gains] = products(around, d_rest);
            const Eigen::ArrayXd depths = (gains / outputs.abs2()).log();
            const auto vertex = [&](index below, index above) {
                const double downhill = boost::math::sign(depths[below] - depths[above]);
                const double steps =
                    vertex_between(depths[below], depths[0], depths[above])
                        .value_or(2 * downhill);
                return std::isfinite(steps) ? std::clamp(steps, -2.0, 2.0) : 0;
            };
            point = { point.bin + step.bin * vertex(1, 2),
                      d_grid.scale().confined(point.beam + step.beam * vertex(3, 4)) };
        }
        return point;
    }

    /*!
     * Adds the last echo to a joint fit, and gives each its power, and its statistic with
     * the others taken out. False if the last is no different from those before it.
     */
    bool subtract(std::vector<echo>& echoes)
    {
        const auto count = static_cast<index>(echoes.size());
        d_steering.conservativeResize(d_cell.size(), count);
        d_steering.col(count - 1) = d_grid.steering(echoes.back().point);
        d_gram.conservativeResize(count, count);
        d_gram.col(count - 1) = products(d_steering, d_steering.col(count - 1)).first;
        definite_matrix<complex> gram;
        if (!gram.factor(d_gram))
            return false;
        matrix<complex> inverse;
        gram.invert(inverse);
        const Eigen::ArrayXd spreads = inverse.diagonal().real();
        // Next to another echo, a new one would only cancel it with a huge amplitude.
        if (spreads[count - 1] * d_gram(count - 1, count - 1).real() > 3)
            return false;

        const Eigen::VectorXcd amplitudes =
            inverse.lazyProduct(products(d_steering, d_cell).first.matrix());
        d_rest = d_cell - d_steering.lazyProduct(amplitudes);
        const double rest = energies(d_rest)[0];
        for (index i = 0; i < count; ++i) {
            echoes[i].power = std::norm(amplitudes[i]);
            const double own = echoes[i].power / spreads[i];
            echoes[i].statistic = own / (own + rest);
        }
        return true;
    }

    anmf<complex>& d_trained;
    const search_grid& d_grid;
    const Eigen::VectorXcd d_cell;
    Eigen::VectorXcd d_rest;
    double d_rest_energy = 0;
    matrix<complex> d_steering;
    matrix<complex> d_gram;
    matrix<double> d_statistics;
    matrix<double> d_energies;
};

} // namespace

std::vector<echo> find_echoes(anmf<complex>& trained,
                              const search_grid& grid,
                              const Eigen::Ref<const Eigen::VectorXcd>& cell,
                              const Eigen::Ref<const Eigen::ArrayXd>& statistics)
{
    const bool may_be_masked =
        may_mask_each_other(grid, statistics, trained.thresholds());
    if (!may_be_masked && !(statistics > trained.thresholds()).any())
        return {};
    return cell_search(trained, grid, cell).run(statistics, may_be_masked);
}

} // namespace gr::clutter::radar
