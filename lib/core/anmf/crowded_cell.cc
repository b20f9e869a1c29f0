// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/anmf/crowded_cell.h"

#include "core/anmf/constants.h"
#include "core/support/special_functions.h"

#include <boost/math/special_functions/beta.hpp>

#include <vector>

namespace gr::clutter::core {

namespace {

//! -ln of the chance that `used` given directions leave only this share of a random one.
template <class T>
double surprise_of(double rest, index used, index dim)
{
    constexpr double half = is_complex<T> ? 1 : 0.5;
    return -std::log(1e-300 +
                     boost::math::ibeta(half * double(dim - used), half * double(used),
                                        std::clamp(rest, 1e-12, 1.0), in_double()));
}

struct pick {
    index atom;
    double share; //!< Of the cell's energy.
    double rest;  //!< What it and those before it leave.
};

//! Orthogonal least squares: each atom is the one that explains most of what is left.
template <class T>
std::vector<pick>
pursue(const Eigen::VectorX<T>& cell, const matrix<T>& atoms, index most)
{
    Eigen::VectorX<T> rest = cell.normalized();
    Eigen::VectorX<T> overlaps = atoms.adjoint() * rest;
    Eigen::ArrayXd lengths = atoms.colwise().squaredNorm();
    matrix<T> basis(cell.size(), most);
    std::vector<pick> picks;
    for (index used = 0; used < most; ++used) {
        index atom = 0;
        const double share =
            (lengths > 1e-3).select(overlaps.array().abs2() / lengths, 0).maxCoeff(&atom);
        if (!(share > chosen::least_signal_share / 10))
            break;
        auto direction = basis.col(used);
        direction = atoms.col(atom);
        for (index before = 0; before < used; ++before)
            direction -= basis.col(before).dot(direction) * basis.col(before);
        direction.normalize();
        const T amplitude = direction.dot(rest);
        const Eigen::VectorX<T> along = atoms.adjoint() * direction;
        rest -= amplitude * direction;
        overlaps -= amplitude * along;
        lengths -= along.array().abs2();
        picks.push_back({ atom, share, rest.squaredNorm() });
    }
    return picks;
}

} // namespace

template <class T>
parted_signals part_signals(const Eigen::VectorX<T>& cell,
                            const matrix<T>& atoms,
                            const matrix<T>& steering)
{
    const index dim = cell.size();
    const index most = std::min({ dim / 2, atoms.cols(), chosen::most_signals });
    const std::vector<pick> picks = pursue(cell, atoms, most);

    // The union bound, over every set of atoms and every size of set.
    double whole = 0;
    index count = 0;
    double log_sets = std::log(double(most));
    for (index used = 1; used <= index(picks.size()); ++used) {
        log_sets += std::log(double(atoms.cols() - used + 1) / double(used));
        const double surprise =
            surprise_of<T>(picks[used - 1].rest, used, dim) - log_sets;
        if (surprise > whole) {
            whole = surprise;
            count = used;
        }
    }

    Eigen::ArrayXd surprises = Eigen::ArrayXd::Zero(steering.cols());
    for (index i = 0; count > 1 && i < count; ++i) {
        if (picks[i].share < chosen::least_signal_share)
            continue;
        const double rest = picks[count - 1].rest;
        const Eigen::ArrayXd coherences =
            (steering.adjoint() * atoms.col(picks[i].atom)).array().abs2();
        index vector = 0;
        const double coherence = coherences.maxCoeff(&vector);
        const double own = std::min(
            { whole, surprise_of<T>(1 - coherence, 1, dim),
              surprise_of<T>(rest / (rest + picks[i].share), 1, dim - count + 1) });
        surprises[vector] = std::max(surprises[vector], own);
    }
    return { whole, surprises };
}

template parted_signals
part_signals(const Eigen::VectorXd&, const matrix<double>&, const matrix<double>&);
template parted_signals
part_signals(const Eigen::VectorXcd&, const matrix<complex>&, const matrix<complex>&);

} // namespace gr::clutter::core
