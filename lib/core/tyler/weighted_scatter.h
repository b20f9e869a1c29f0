// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/tyler/training_set.h"

#include <optional>

namespace gr::clutter::core {

struct inverse_traces {
    double first;  //!< tr(a^-1)
    double second; //!< tr(a^-2)
};

/*!
 * S = loading I + Y Y^H for Y = x sqrt(w), and what follows from it, as the weights w
 * change. With fewer snapshots than dimensions it factors loading I + Y^H Y instead.
 *
 * Without strong interference S is mild: 32 bits are enough to form it and to whiten with
 * it. Otherwise, weights near those of the last 64-bit evaluation, the anchor, are
 * evaluated in 32 bits on the snapshots z that it whitened. There S is I + sum (w -
 * anchor) z z^H, which is near the identity however strong the interference.
 */
class weighted_scatter
{
public:
    void start(const training_set& data);

    /*!
     * \param weights   They must last until the next call.
     * \param accuracy  The relative error that a distance may have.
     * \param distances x^H S^-1 x, or, if undersampled, the diagonal of the inverse.
     * \return          False unless S is definite.
     */
    [[nodiscard]] bool evaluate(const planar_matrix& weights,
                                double loading,
                                double accuracy,
                                planar_matrix& distances);

    //! The upper triangle of S.
    const planar_matrix& upper();

    // These are of the matrix that is factored.
    const planar_matrix& factor(); //!< Cholesky's.
    double log_det();
    inverse_traces traces_of_inverse();

    //! A matrix whose Gram matrix is the hat matrix Y^H S^-1 Y, or, if undersampled, the
    //! identity minus that.
    void hat_root(planar_matrix& root);
    //! The upper triangle of x^H S^-1 x, or, if undersampled, of the inverse.
    const planar_matrix& couplings();

private:
    bool is_worth_narrowing() const;
    bool is_mild(double accuracy) const;
    bool is_near_anchor(double loading, double accuracy);
    bool evaluate_afresh(planar_matrix& distances);
    bool evaluate_by_anchor(planar_matrix& distances);
    void whiten_in_32_bits(const planar_matrix& factor,
                           const planar_floats& snapshots,
                           planar_matrix& distances);
    const planar_floats& unit_floats();
    //! factor^-H x at the present weights, unless undersampled.
    const planar_matrix& whitened();

    const training_set* d_data = nullptr;
    const planar_matrix* d_weights = nullptr;
    double d_loading = 0;
    bool d_is_mild = false;
    bool d_is_by_anchor = false;
    bool d_has_unit_floats = false;
    bool d_has_upper = false;
    bool d_has_factor = false;
    std::optional<inverse_traces> d_traces;
    planar_matrix d_upper;
    planar_matrix d_inverse;
    planar_matrix d_couplings;

    // Of the anchor.
    bool d_has_anchor = false;
    bool d_has_narrowed = false;
    bool d_has_inverse_root = false;
    planar_matrix d_anchor_weights;
    planar_matrix d_anchor_factor;
    planar_matrix d_inverse_root; //!< factor^-H
    planar_matrix d_whitened;     //!< z = factor^-H x
    planar_floats d_narrowed;     //!< z in 32 bits.

    planar_matrix d_change; //!< The factor of S in the coordinates of z.
    planar_matrix d_factor;
    planar_floats d_unit_floats, d_weight_floats, d_excess, d_narrowed_factor,
        d_whitened_floats, d_distances;
    planar_matrix d_per_snapshot, d_pivots, d_scratch;
};

} // namespace gr::clutter::core
