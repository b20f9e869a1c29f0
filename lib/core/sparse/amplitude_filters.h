// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/support/planar_algebra.h"

namespace gr::clutter::core {

//! The filters that give some atoms' amplitudes by generalised least squares.
template <class T>
class amplitude_filters
{
public:
    /*!
     * \param atoms      As columns.
     * \param powers     If there are more atoms than dimensions, they settle which
     *                   solution is meant.
     * \param background Empty if it is white.
     */
    void design(const planar_matrix& atoms,
                const planar_matrix& powers,
                const matrix<T>& background);
    //! The same for at most as many atoms as dimensions, where speed does not matter.
    static matrix<T> of(const matrix<T>& atoms, const matrix<T>& background);

    //! One for each atom.
    const planar_matrix& rows() const { return d_rows; }

private:
    //! operand = d_factor^-1 operand. False unless that Hermitian matrix is definite.
    bool solve_in_place(planar_matrix& operand);

    planar_matrix d_factor;
    planar_matrix d_columns;
    planar_matrix d_rows;
};

} // namespace gr::clutter::core
