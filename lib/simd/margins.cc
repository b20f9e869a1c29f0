// SPDX-License-Identifier: GPL-3.0-or-later

#include "simd/margins.h"

// Highway includes this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/margins.cc"
#include <hwy/foreach_target.h>

#include "simd/packs-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::clutter::simd::HWY_NAMESPACE {

void margins_kernel(const output_model& model,
                    const trained_outputs& cells,
                    float* powers,
                    float* textures,
                    float* margins)
{
    // A power counts towards a level up to so many times what is expected.
    constexpr float most = 6;
    constexpr float least_level = 0.5F;
    const index count = cells.outputs.cols();
    const auto outputs = view_of<true>(cells.outputs);
    const auto noise = all(model.noise);
    const auto zero = all(0.0F);

    // The loud cells show clutter that too little training has left in the output.
    auto products = zero;
    auto squares = zero;
    for (index k = 0; k < count; k += lanes<float>) {
        const auto is_cell = within<float>(count - k);
        const auto output = outputs.load(cells.row, k);
        const auto kept = hn::IfThenElse(is_cell, load(cells.kept.re() + k), all(1.0F));
        auto power = output.add_dot(output, zero);
        power = hn::Div(
            power, hn::Mul(kept, hn::MulAdd(load(cells.weights.re() + k), power, kept)));
        const auto own = hn::Clamp(hn::Sub(load(cells.energies.re() + k), power), zero,
                                   all(model.most_texture));
        const auto texture = hn::IfThenElseZero(
            is_cell, hn::MulAdd(own, all(model.own_share), all(model.prior_texture)));
        const auto cap =
            hn::MulAdd(texture, all(most / model.mean_texture), all(most * model.noise));
        products = hn::MulAdd(hn::Sub(hn::Min(power, cap), noise), texture, products);
        squares = hn::MulAdd(texture, texture, squares);
        store(power, powers + k);
        store(texture, textures + k);
    }
    const float slope =
        std::max(model.clutter, float(total(products) / (total(squares) + 1e-30)));
    const auto clutter = all(slope);

    auto ratios = zero;
    auto highest = zero;
    for (index k = 0; k < count; k += lanes<float>) {
        const auto ratio =
            hn::Div(load(powers + k), hn::MulAdd(clutter, load(textures + k), noise));
        ratios = hn::Add(ratios, hn::Min(ratio, all(most)));
        highest = hn::Max(highest, ratio);
    }
    const float level = std::max(float(total(ratios)) / float(count), least_level);
    // No doubt of the level or the texture lowers a threshold.
    if (hn::AllTrue(tag<float>(),
                    hn::Lt(highest, all(model.least_margin * level * model.score))))
        return;

    // Student's law, with Satterthwaite's number of values for the sum of the two parts.
    const float share = 1 / (1 + model.noise / (slope * model.mean_texture));
    const auto multiple_for = [&](float doubt) {
        return all(level * std::expm1(std::min(model.score * doubt, 20.0F)) / doubt);
    };
    const auto if_known = multiple_for(1 / float(count));
    const auto if_estimated =
        multiple_for(1 / float(count) + share * share / model.texture_effective_size);
    for (index k = 0; k < count; k += lanes<float>) {
        const auto texture = load(textures + k);
        const auto at_most = hn::Max(hn::Add(texture, texture), all(model.high_texture));
        const auto threshold =
            hn::Min(hn::Mul(if_estimated, hn::MulAdd(clutter, texture, noise)),
                    hn::Mul(if_known, hn::MulAdd(clutter, at_most, noise)));
        store(hn::Max(hn::Div(load(powers + k), threshold), load(margins + k)),
              margins + k);
    }
}

} // namespace gr::clutter::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::clutter::simd {

HWY_EXPORT(margins_kernel);

void raise_margins(const output_model& model,
                   const trained_outputs& cells,
                   planar_floats& scratch,
                   float* margins)
{
    scratch.resize(2, cells.outputs.cols(), false);
    HWY_DYNAMIC_DISPATCH(margins_kernel)
    (model, cells, scratch.re(0), scratch.re(1), margins);
}

} // namespace gr::clutter::simd
#endif
