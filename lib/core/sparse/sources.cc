// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/sparse/sources.h"

#include "core/sparse/amplitude_filters.h"
#include "core/sparse/constants.h"
#include "core/support/dense.h"
#include "core/support/numerics.h"

#include <numeric>

namespace gr::clutter::core {

namespace {

template <class T>
double coherence_of(const matrix<T>& atoms, index first, index second)
{
    return std::norm(atoms.col(first).dot(atoms.col(second)));
}

template <class T>
bool are_neighbours(const matrix<T>& atoms, const sparse_fit& fit, index i, index j)
{
    const double coherence = coherence_of(atoms, fit.atoms[i], fit.atoms[j]);
    if (coherence < chosen::adjacent_coherence)
        return false;
    const auto [weaker, stronger] = std::minmax(fit.powers[i], fit.powers[j]);
    if (coherence > chosen::close_coherence || weaker < chosen::far_weaker * stronger)
        return true;
    const matrix<T> pair = atoms(Eigen::all, { fit.atoms[i], fit.atoms[j] });
    const Eigen::ArrayXd to_farther =
        product(pair.adjoint(), atoms).cwiseAbs2().colwise().minCoeff();
    return !(to_farther > coherence + 1e-6).any();
}

//! Whether two amplitudes move as one: what is not common to them is no more than noise.
template <class T>
bool share_a_waveform(const matrix<T>& filter_pair,
                      const matrix<T>& sample,
                      const matrix<T>& background,
                      double noise_ratio)
{
    const auto through = [&](const matrix<T>& covariance) {
        return product(filter_pair, product(covariance, filter_pair.adjoint()));
    };
    definite_matrix<T> noise;
    if (!noise.factor(through(background)))
        return true;
    const Eigen::VectorXd powers =
        hermitian_spectrum(noise.whiten_both_sides(through(sample))).values;
    return powers[1] < noise_ratio + 1e-6 * powers[0];
}

//! For each atom of the fit, the place in the fit of its group's first member.
template <class T>
short_list<index> group_atoms(const sparse_fit& fit,
                              const working_model<T>& model,
                              const sparse_search<T>& search)
{
    short_list<index> groups(fit.size());
    std::iota(groups.begin(), groups.end(), 0);
    for (index i = 1; i < fit.size(); ++i) {
        for (index j = 0; j < i; ++j) {
            if (groups[i] == groups[j] || !are_neighbours(model.atoms, fit, i, j))
                continue;
            const matrix<T> background = model.background(fit.background);
            const matrix<T> filters =
                amplitude_filters<T>::of(model.atoms_of(fit), background);
            if (share_a_waveform<T>(filters({ i, j }, Eigen::all),
                                    to_matrix<T>(search.sample()), background,
                                    search.test().ratio)) {
                const auto [kept, merged] = std::minmax({ groups[i], groups[j] });
                std::replace(groups.begin(), groups.end(), merged, kept);
            }
        }
    }
    return groups;
}

} // namespace

template <class T>
void list_sources(const sparse_fit& fit,
                  const working_model<T>& model,
                  sparse_search<T>& search,
                  std::vector<source>& sources)
{
    const short_list<index> groups = group_atoms(fit, model, search);
    const double half_dof = search.test().dof / 2;
    for (index group = 0; group < fit.size(); ++group) {
        if (groups[group] != group)
            continue;
        source found{};
        sparse_fit rest = fit;
        double strongest = 0;
        for (index i = group; i < fit.size(); ++i) {
            if (groups[i] != group)
                continue;
            if (fit.powers[i] > strongest) {
                strongest = fit.powers[i];
                found.atom = fit.atoms[i];
            }
            found.power += fit.powers[i];
            rest = rest.without(fit.atoms[i]);
        }
        found.position = double(found.atom);
        const double cost = rest.size() + 1 == fit.size()
                                ? search.cost_without(group)
                                : search.refitted(std::move(rest)).cost;
        found.statistic = half_dof * (cost - fit.cost);
        found.threshold = half_dof * search.price(fit.size() - 1);
        sources.push_back(found);
    }
    std::sort(sources.begin(), sources.end(),
              [](const source& a, const source& b) { return a.atom < b.atom; });
}

template <class T>
double
position_of(const planar_matrix& responses, index row, index atom, const matrix<T>& atoms)
{
    // Neighbours in the dictionary's order need not be alike.
    if (atom == 0 || atom + 1 == atoms.cols() ||
        std::min(coherence_of(atoms, atom, atom - 1),
                 coherence_of(atoms, atom, atom + 1)) < chosen::adjacent_coherence)
        return double(atom);
    Eigen::Array<T, 3, 1> matches = decltype(matches)::Zero();
    for (index i = 0; i < atoms.rows(); ++i)
        matches += get<T>(responses, row, i) *
                   atoms.template block<1, 3>(i, atom - 1).array().transpose();
    const Eigen::Array3d fit = matches.abs2();
    return double(atom) +
           std::clamp(vertex_between(-fit[0], -fit[1], -fit[2]).value_or(0), -1.0, 1.0);
}

template void list_sources(const sparse_fit&,
                           const working_model<double>&,
                           sparse_search<double>&,
                           std::vector<source>&);
template void list_sources(const sparse_fit&,
                           const working_model<complex>&,
                           sparse_search<complex>&,
                           std::vector<source>&);
template double position_of(const planar_matrix&, index, index, const matrix<double>&);
template double position_of(const planar_matrix&, index, index, const matrix<complex>&);

} // namespace gr::clutter::core
