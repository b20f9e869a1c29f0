// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/screen/serial_correlation.h"
#include "jobs/polarimetric/cells.h"

namespace gr::clutter::polarimetric {

//! A frame's pulses, cell by cell, with zeros in place of what is not usable.
class pulse_frame
{
public:
    explicit pulse_frame(index cells) : d_cells(cells) {}

    //! Also gives the image its raw powers, its status and its count of bad snapshots.
    void assign(matrix_in<complex> pulses, index channels, polarimetric_image& image);

    index cells() const { return d_cells; }
    index pulses() const { return d_weights.size(); }
    //! Cells that are exactly zero in every pulse.
    index silent_cells() const { return d_silent_cells; }
    //! Weighted, with one column for each cell.
    matrix<complex>& values() { return d_values; }

    //! Appends those of the cells from `first` up to `last` that have usable pulses.
    void measure(index first, index last, std::vector<cell_moments>& moments) const;
    //! See cell_moments::redundancy. Its spread by chance is redundancy_error().
    double redundancy(index cell, const cell_filter& filter);
    static double redundancy_error(double pulses);
    //! The mean squared correlation over the lags that gave this redundancy.
    static double unfaded_share(double redundancy, double pulses);

    //! Writes the filter's output for each pulse, and returns its mean power.
    double
    waveform(index cell, const cell_filter& filter, Eigen::RowVectorXcd& out) const;

private:
    using cell_pulses = Eigen::Matrix<complex, polarisations, Eigen::Dynamic>;

    Eigen::Map<const cell_pulses> pulses_of(index cell) const
    {
        return { d_values.col(cell).data(), polarisations, pulses() };
    }
    void weigh_down_loud_pulses(const Eigen::MatrixXd& powers);

    index d_cells;
    matrix<complex> d_values;
    Eigen::Array<bool, Eigen::Dynamic, Eigen::Dynamic> d_is_usable; //!< Cells x pulses.
    Eigen::ArrayXd d_weights; //!< Of the amplitudes.
    index d_silent_cells = 0;
    std::vector<double> d_sorted;
    planar_matrix d_waveform;
    planar_matrix d_energies;
    serial_correlation d_correlation;
};

} // namespace gr::clutter::polarimetric
