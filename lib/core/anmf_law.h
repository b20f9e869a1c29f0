// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/scatter_inverse.h"

namespace gr::clutter::core {

//! Without a target, the odds t / (1 - t) of the ANMF are scale x F(parts, parts x dof).
struct anmf_law {
    Eigen::ArrayXd scales; //!< One for each steering vector.
    double dof = 1;
    int parts = 2;

    //! Estimates the law from the training data itself. See docs/methods.md.
    void fit(tyler_solver& solved, const scatter_inverse::filter_bank& bank);

    //! The point that F exceeds with probability `pfa`.
    double quantile(double pfa) const;
};

} // namespace gr::clutter::core
