// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/screen/data_span.h"

namespace gr::clutter::core {

namespace {

//! A direction this far below the strongest holds rounding error, not receiver noise...
constexpr double empty_share = 1e-10;
//! ...if it is also this far below the next one.
constexpr double rank_gap = 1e-4;

} // namespace

bool has_full_rank(const planar_matrix& gram, planar_matrix& scratch)
{
    scratch.assign(gram);
    if (!simd::cholesky(scratch))
        return false;
    const double least_pivot = std::sqrt(empty_share * trace(gram));
    for (index i = 0; i < gram.rows(); ++i) {
        if (scratch.re(i)[i] < least_pivot)
            return false;
    }
    return true;
}

index rank_of(const Eigen::VectorXd& eigenvalues, index dim, index count)
{
    const index most = std::min(dim, count);
    for (index rank = 1; rank < most; ++rank) {
        // Nearly square data is often nearly singular by chance.
        const double share = (dim - rank) * (count - rank) > 2 ? empty_share : 1e-15;
        if (eigenvalues[rank] < share * eigenvalues[0] &&
            eigenvalues[rank] < rank_gap * eigenvalues[rank - 1])
            return rank;
    }
    return most;
}

} // namespace gr::clutter::core
