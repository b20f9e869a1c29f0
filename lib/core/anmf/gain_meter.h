// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/anmf/clutter_modes.h"

#include <optional>

namespace gr::clutter::core {

/*!
 * The power of some cells over that of the training. Empty if chance explains it, or if
 * the cells hold signals, which show in statistics that do not depend on scale.
 *
 * \param directions     The steering vectors, whitened and of unit length.
 * \param effective_size The cells' effective sample size.
 */
template <class T>
std::optional<double> gain_over_training(const clutter_modes<T>& modes,
                                         const matrix<T>& directions,
                                         matrix_in<T> cells,
                                         double effective_size);

} // namespace gr::clutter::core
