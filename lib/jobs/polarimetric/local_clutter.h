// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "jobs/polarimetric/cells.h"

namespace gr::clutter::polarimetric {

//! The scatterers span three dimensions. If the data has fewer, the rest are zeros.
constexpr index most_dim = 3;
using reduced_matrix = Eigen::Matrix<complex, most_dim, most_dim>;
using reduced_vector = Eigen::Matrix<complex, most_dim, 1>;

//! Where both the data and the scatterers lie.
struct scatterer_space {
    scatterer_space() = default;
    scatterer_space(const std::vector<cell_moments>& cells,
                    const cell_atoms& stated_atoms);

    //! The inverse of the Cholesky factor of a clutter shape.
    reduced_matrix whitener_for(const reduced_matrix& shape) const;

    index dim = 0;
    Eigen::Matrix<complex, most_dim, polarisations> basis;
    Eigen::Matrix<complex, most_dim, scatterers> atoms; //!< Zero if out of sight.
};

//! A cell's covariance, whitened by a clutter shape.
struct whitened_cell {
    whitened_cell() = default;
    whitened_cell(const scatterer_space& space,
                  const reduced_matrix& whitening,
                  const reduced_matrix& cell_covariance);

    reduced_matrix whitener;
    reduced_matrix covariance;
    index scatterer = 0;      //!< The one along which the power is largest.
    reduced_vector direction; //!< That scatterer, whitened, of unit length.
    double along = 0;         //!< The power in that direction.
    double total = 0;
};

/*!
 * Learns each cell's clutter from other cells: its references.
 *
 * A cell's shape comes from references of about its own power, because the share of noise
 * and the sea's scattering both change with power.
 */
class local_clutter
{
public:
    struct cell {
        index range_cell;
        double pulses;
        reduced_matrix covariance;
        bool is_suspect = false; //!< It may hold a target, and so is nobody's reference.

        // Under the shape that all references share.
        double log_power = 0;
        double log_quiet_power = 0; //!< Beside the strongest scatterer.

        // Under the cell's own shape. Without references, `references` is 0.
        index references = 0;
        double shape_error = 0; //!< The sum of squared weights, each over its pulses.
        whitened_cell own{};
        //! How far the cell is from its shape, over what independent pulses would give.
        double dispersion = 1;
    };

    void assign(const std::vector<cell_moments>& moments, const cell_atoms& atoms);
    //! Tyler's estimate over cells. It fills in the cells' powers.
    void fit_common_shape();
    //! Follows fit_common_shape(), and fills in the rest.
    void fit_own_shapes();

    bool is_reference(const cell& other, const cell& tested) const
    {
        return !other.is_suspect && &other != &tested &&
               (other.range_cell != tested.range_cell || d_is_one_range_cell);
    }

    const scatterer_space& space() const { return d_space; }
    std::vector<cell>& cells() { return d_cells; }
    const std::vector<cell>& cells() const { return d_cells; }
    const reduced_matrix& common_whitener() const { return d_common_whitener; }

private:
    scatterer_space d_space;
    std::vector<cell> d_cells;
    bool d_is_one_range_cell = false;
    reduced_matrix d_common_whitener;
    std::vector<reduced_matrix> d_unit_covariances;
};

//! 1 for cells of equal clutter power, and a quarter if its logarithms differ by `width`.
inline double
likeness(const local_clutter::cell& a, const local_clutter::cell& b, double width)
{
    const double distance = a.log_quiet_power - b.log_quiet_power;
    return std::pow(width * width / (width * width + distance * distance), 2);
}

} // namespace gr::clutter::polarimetric
