// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/sparse/sparse_fit.h"

#include <array>
#include <unordered_map>
#include <vector>

namespace gr::clutter::core {

/*!
 * The smooth curve through neighbouring atoms, where there is one.
 *
 * Around each atom it is a polynomial through its neighbours, whose phases are first
 * brought into line. The last atom is a neighbour of the first if the curve closes.
 * Pieces are made when they are first asked for, so use one object per thread.
 */
template <class T>
class atom_curve
{
public:
    atom_curve() = default;
    //! \param atoms Of unit length, or zero. \param lengths Those that they had.
    atom_curve(matrix<T> atoms, Eigen::ArrayXd lengths);

    const matrix<T>& atoms() const { return d_atoms; }
    const Eigen::ArrayXd& lengths() const { return d_lengths; }

    bool passes_through(index atom) const { return piece_at(atom) != nullptr; }
    //! Whether the curve leads from one atom to the other.
    bool joins(index first, index second) const;
    //! How far the vectors near an atom may be from the truth.
    double error(index atom) const;
    //! The longest step from an atom over which the curve is nearly straight.
    double reach(index atom) const { return piece_at(atom)->reach; }

    //! The vector at a place, and its derivative by the offset.
    void evaluate(const atom_place& place,
                  Eigen::VectorX<T>& value,
                  Eigen::VectorX<T>& slope) const;
    //! The factor that gives that vector the length and phase of the caller's atoms.
    T scale(const atom_place& place) const;

    //! Stops half a step past the last atom of a curve.
    void move(atom_place& place, double step) const;
    bool ends_at(const atom_place& place, double direction) const;

private:
    //! Newton's form, in a parameter that is 0 at the atom.
    // NOLINTNEXTLINE(bugprone-exception-escape): moving a short list never allocates.
    struct piece {
        matrix<T> coefficients;
        short_list<double> knots;
        double error = 1;
        //! The parameter's growth per step of the index, behind the atom and ahead of it.
        std::array<double, 2> speed{ 1, 1 };
        std::array<bool, 2> continues{};
        double reach = 0;
        std::array<complex, 2> log_scale{}; //!< The terms in t and t^2.
    };
    enum class spacing { by_index, by_arc };
    struct node {
        index atom;
        T phase;
        double knot;
    };

    index neighbour(index atom, int side) const;
    short_list<node> nodes_beside(index atom, int side, spacing kind) const;
    piece fitted_piece(index atom, spacing kind) const;
    const piece* piece_at(index atom) const;

    matrix<T> d_atoms;
    Eigen::ArrayXd d_lengths;
    //! For each atom: 1 if it is on a curve, -1 if it is not, 0 until that is known.
    mutable std::vector<signed char> d_verdicts;
    mutable std::unordered_map<index, piece> d_pieces;
};

} // namespace gr::clutter::core
