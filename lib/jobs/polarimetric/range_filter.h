// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/types.h>

#include <Eigen/SparseCholesky>

#include <deque>

namespace gr::clutter::polarimetric {

using namespace core;

using sparse_matrix = Eigen::SparseMatrix<complex>;

//! Checks a range response, and gives it with the echo of cell k in column k.
sparse_matrix response_matrix(const matrix<complex>& response, index cells);

/*!
 * Gathers each echo back into its own cell.
 *
 * Clutter spills over as targets do, and calls for the response's inverse. Noise does
 * not, and calls for the matched filter. Each frame gets the likeliest filter between the
 * two.
 */
class range_filter
{
public:
    range_filter(const matrix<complex>& response, index cells);

    //! \param values One column for each cell.
    void apply(matrix<complex>& values);
    //! What the last apply() made of a unit echo from `cell`.
    Eigen::VectorXcd image_of(index cell) const;

private:
    struct candidate {
        double noise; //!< Over the clutter's power.
        Eigen::SimplicialLDLT<sparse_matrix, Eigen::Lower, Eigen::NaturalOrdering<int>>
            solver;
        double log_det;
    };

    sparse_matrix d_response;
    sparse_matrix d_gram;
    std::deque<candidate> d_candidates;
    const candidate* d_chosen = nullptr;
    matrix<complex> d_matched;
    matrix<complex> d_trial;
    matrix<complex> d_best;
};

} // namespace gr::clutter::polarimetric
