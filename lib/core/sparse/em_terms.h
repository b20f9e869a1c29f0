// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/sparse/model_parts.h"

#include <memory>

namespace gr::clutter::core {

template <class T>
struct em_parameters {
    Eigen::ArrayXd powers; //!< For the whole dictionary; 0 once an atom is pruned.
    matrix<T> interferer_covariance;
    double noise = 0;
};

//! The cost and its derivatives, with G = C^-1 S C^-1 - C^-1.
template <class T>
struct em_terms {
    double cost = 0;              //!< ln det C + tr(C^-1 S)
    Eigen::ArrayXd gains;         //!< x^H C^-1 x, for the atoms that have power.
    Eigen::ArrayXd slopes;        //!< x^H G x, likewise.
    matrix<T> interference_slope; //!< The sum of Z_j^H G Z_j.
    double noise_slope = 0;       //!< tr G
};

//! Gives the terms of some of a model's parts.
template <class T>
class em_evaluator
{
public:
    virtual ~em_evaluator() = default;

    //! \param samples The sample covariance of every part.
    virtual void start(const std::vector<matrix<T>>& samples) = 0;
    //! False if rounding has made C singular.
    virtual bool add_terms(const em_parameters<T>& parameters, em_terms<T>& terms) = 0;
};

//! Evaluators that cover `parts`, which must outlive them.
template <class T>
std::vector<std::unique_ptr<em_evaluator<T>>>
evaluators_for(const std::vector<model_part<T>>& parts);

//! The covariance of a part's interference plus noise.
template <class T>
void part_background(const model_part<T>& part,
                     const em_parameters<T>& parameters,
                     matrix<T>& background);

} // namespace gr::clutter::core
