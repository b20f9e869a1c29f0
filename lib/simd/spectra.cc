// SPDX-License-Identifier: GPL-3.0-or-later

#include "simd/spectra.h"

// Highway includes this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/spectra.cc"
#include <hwy/foreach_target.h>

#include "simd/packs-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::clutter::simd::HWY_NAMESPACE {
namespace {

constexpr tag<float> d;
constexpr index width = lanes<float>;
using number = pack<float, true>;

//! The power that a Hann window, with a peak of 2, leaves of white noise.
constexpr float tapered_noise = 1.5F;

HWY_INLINE vec<float> norm(const number& value)
{
    return value.add_dot(value, all(0.0F));
}

//! Some bins of one spectrum, and their neighbours.
struct neighbours {
    number before, at, after;

    HWY_INLINE neighbours(const float* re, const float* im)
        : before(hn::Load(d, re), hn::Load(d, im)),
          at(hn::LoadU(d, re + 1), hn::LoadU(d, im + 1)),
          after(hn::LoadU(d, re + 2), hn::LoadU(d, im + 2))
    {
    }

    HWY_INLINE vec<float> tapered_power() const
    {
        return norm({ hn::MulAdd(hn::Add(before.re, after.re), all(0.5F), at.re),
                      hn::MulAdd(hn::Add(before.im, after.im), all(0.5F), at.im) });
    }

    HWY_INLINE vec<float> plain_power() const
    {
        const number between{ hn::Add(at.re, after.re), hn::Add(at.im, after.im) };
        return hn::Max(norm(at), hn::Mul(norm(between), all(0.5F)));
    }
};

//! powers = factor times what join(so far, bins) leaves after the last channel.
template <class Join>
HWY_INLINE void
join_channels(const channel_spectra& spectra, float factor, float* powers, Join join)
{
    const index bins = spectra.all.cols() - 2;
    const index stride = spectra.all.stride();
    const float* const re = spectra.all.re(spectra.first_row);
    const float* const im = spectra.all.im(spectra.first_row);
    for (index bin = 0; bin < bins; bin += width) {
        auto joined = all(0.0F);
        for (index at = bin; at < bin + spectra.channels * stride; at += stride)
            joined = join(joined, neighbours(re + at, im + at));
        hn::BlendedStore(hn::Mul(joined, all(factor)), within<float>(bins - bin), d,
                         powers + bin);
    }
}

} // namespace

void gather_kernel(const band_of_cells& band, float* staged, planar_floats& columns)
{
    // So many bins are copied from each cell at once, and then dealt out to their rows.
    constexpr index group = 4;
    const index count = columns.cols();
    const index channels = band.channels;
    const index cell_step = channels * band.all.stride();
    const index row_step = channels * columns.stride();
    for (index line = 0; line < 2 * channels; ++line) {
        const index channel = line / 2;
        const float* const from =
            (line % 2 == 0 ? band.all.re(channel) : band.all.im(channel)) +
            band.first_col;
        float* const to = (line % 2 == 0 ? columns.re(channel) : columns.im(channel)) +
                          band.first_place * row_step;
        for (index bin = 0; bin < band.bins; bin += group) {
            for (index k = 0; k < count; ++k)
                hwy::CopyBytes<group * sizeof(float)>(
                    from + band.cells[k] * cell_step + bin, staged + group * k);
            const index bins = band.bins - bin;
            for (index k = 0; k < count; k += width) {
                vec<float> rows[group];
                hn::LoadInterleaved4(d, staged + group * k, rows[0], rows[1], rows[2],
                                     rows[3]);
                CLUTTER_UNROLL
                for (index i = 0; i < group; ++i) {
                    if (i < bins)
                        store(hn::IfThenElseZero(within<float>(count - k), rows[i]),
                              to + (bin + i) * row_step + k);
                }
            }
        }
    }
}

HWY_FLATTEN void combine_kernel(const planar_floats& filters,
                                const channel_spectra& spectra,
                                planar_floats& outputs)
{
    const auto weights = view_of<true>(filters);
    const auto in = view_of<true>(spectra.all);
    const auto out = view_of<true>(outputs);
    const index cols = outputs.cols();
    const index first_row = spectra.first_row;
    const index channels = spectra.channels;
    for_each_band<4>(0, filters.rows(), [&](index row, auto band) HWY_ATTR {
        constexpr int height = decltype(band)::value;
        for (index col = 0; col < cols; col += width) {
            number sums[height];
            for (index channel = 0; channel < channels; ++channel) {
                const number value = in.load(first_row + channel, col);
                CLUTTER_UNROLL
                for (int i = 0; i < height; ++i)
                    sums[i].template add_product<1, false>(
                        weights.broadcast(row + i, channel), value);
            }
            CLUTTER_UNROLL
            for (int i = 0; i < height; ++i)
                out.store(row + i, col, sums[i]);
        }
    });
}

void mean_kernel(const channel_spectra& spectra, float* powers)
{
    join_channels(spectra, 1 / (tapered_noise * float(spectra.channels)), powers,
                  [](auto sum, const neighbours& bins)
                      HWY_ATTR { return hn::Add(sum, bins.tapered_power()); });
}

void largest_kernel(const channel_spectra& spectra, bool is_tapered, float* powers)
{
    join_channels(spectra, is_tapered ? 1 / tapered_noise : 1, powers,
                  [=](auto most, const neighbours& bins) HWY_ATTR {
                      return hn::Max(most, is_tapered ? bins.tapered_power()
                                                      : bins.plain_power());
                  });
}

} // namespace gr::clutter::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::clutter::simd {

HWY_EXPORT(gather_kernel);
HWY_EXPORT(combine_kernel);
HWY_EXPORT(mean_kernel);
HWY_EXPORT(largest_kernel);

void gather_band(const band_of_cells& band, planar_floats& columns)
{
    thread_local planar_floats staged;
    staged.resize(4, std::max(staged.cols(), columns.cols()), false);
    HWY_DYNAMIC_DISPATCH(gather_kernel)(band, staged.re(), columns);
}

void combine_channels(const planar_floats& filters,
                      const channel_spectra& spectra,
                      planar_floats& outputs)
{
    outputs.resize(filters.rows() + 1, spectra.all.cols(), true);
    HWY_DYNAMIC_DISPATCH(combine_kernel)(filters, spectra, outputs);
}

void mean_tapered_powers(const channel_spectra& spectra, float* powers)
{
    HWY_DYNAMIC_DISPATCH(mean_kernel)(spectra, powers);
}

void largest_powers(const channel_spectra& spectra, bool is_tapered, float* powers)
{
    HWY_DYNAMIC_DISPATCH(largest_kernel)(spectra, is_tapered, powers);
}

} // namespace gr::clutter::simd
#endif
