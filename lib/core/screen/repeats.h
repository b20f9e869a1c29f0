// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/support/planar.h"

#include <utility>
#include <vector>

namespace gr::clutter::core {

//! Finds the rows or columns of a matrix that are neither zero nor a multiple of another.
class repeat_finder
{
public:
    //! Of each group of proportional lines the first is listed, in ascending order.
    void distinct_rows(const planar_matrix& data, std::vector<index>& distinct);
    void distinct_columns(const planar_matrix& data, std::vector<index>& distinct);

private:
    struct lines;
    void find(const lines& data, std::vector<index>& distinct);

    std::vector<double> d_probe;
    std::vector<std::pair<double, index>> d_fingerprints;
};

} // namespace gr::clutter::core
